import Foundation
internal import TruehookBindings

/// Names something about an event: its idempotency key, or the entity that it belongs to.
public typealias KeyFunction = @Sendable (Delivery) throws -> String?

/// The application's functions, other than its handler. Rust calls `log` for what arises in the background.
final class Hooks: FfiLogger {
  let verifier: Verifier?
  let key: KeyFunction?
  let orderBy: KeyFunction?
  let observer: (@Sendable (Report) -> Void)?
  private let write: @Sendable (LogRecord) -> Void

  init(
    verifier: Verifier? = nil, key: KeyFunction? = nil, orderBy: KeyFunction? = nil,
    observer: (@Sendable (Report) -> Void)? = nil,
    log: @escaping @Sendable (LogRecord) -> Void = { $0.emit() }
  ) {
    (self.verifier, self.key, self.orderBy, self.observer) = (verifier, key, orderBy, observer)
    write = log
  }

  func log(_ line: LogLine) { log(line, cause: line.cause?.asPublic) }

  func log(_ line: LogLine, cause: (any Error)?) {
    write(LogRecord(level: line.isError ? .error : .warning, message: line.message, cause: cause))
  }
}

/// Drives one session to its end: a `verify`, a request, a `once`, a worker or a `drain`.
struct Loop: Sendable {
  /// How a session ended: with a delivery, a response, or a worker's number of runs.
  struct Ending {
    var delivery: Delivery?
    var response: Response?
    var runs = 0
  }

  private enum Next {
    case advance(Input)
    case call(Delivery?, route: UInt32?)
    case fetch(Download)
    case end(Ending)
  }

  let session: FfiSession
  let hooks: Hooks
  var request: Request?
  /// The application's errors, by the numbers that Rust knows them by.
  var thrown = [UInt32: any Error]()

  /// The handler is given the event and the index of its route, or for `once` neither.
  consuming func run(_ handler: (Delivery?, UInt32?) throws -> Input) throws -> Ending {
    var input = Input.resume
    while true {
      let step = try native { try session.advance(input) }
      do {
        switch take(step) {
        case .advance(let next): input = next
        case .call(let event, let route): input = try handler(event, route)
        case .fetch(let download): input = .fetched(try download.wait())
        case .end(let ending): return ending
        }
      } catch {
        input = keep(error)
      }
    }
  }

  consuming func runAsync(_ handler: @escaping @Sendable (Delivery?, UInt32?) async throws -> Input)
    async throws -> Ending
  {
    // An unstructured task does not inherit the caller's cancellation.
    try await Task { [self] in
      var (loop, input) = (self, Input.resume)
      while true {
        let step = try await loop.step(after: input)
        do {
          switch loop.take(step) {
          case .advance(let next): input = next
          case .call(let event, let route): input = try await handler(event, route)
          case .fetch(let download): input = .fetched(try await blocking { try download.wait() })
          case .end(let ending): return ending
          }
        } catch {
          input = loop.keep(error)
        }
      }
    }.value
  }

  private func step(after input: Input) async throws -> FfiStep {
    do {
      if let step = try session.tryAdvance(input) { return step }
      return try await session.nextStep()
    } catch {
      throw publicError(error)
    }
  }

  /// Does all of a step but running the handler or `fetch`.
  private mutating func take(_ step: FfiStep) -> Next {
    switch step {
    case .key(let event): return .advance(name(event, by: hooks.key))
    case .order(let event): return .advance(name(event, by: hooks.orderBy))
    case .handle(let event, let route): return .call(delivery(event), route: route)
    case .work: return .call(nil, route: nil)
    case .fetch(let request, let seconds):
      return .fetch(Download(hooks.verifier!.fetch!, FetchRequest(ffi: request), within: seconds))
    case .verified(let event): return .end(Ending(delivery: delivery(event)))
    case .log(let line): hooks.log(line, cause: error(of: line.cause))
    case .observe(let report): hooks.observer?(Report(ffi: report, error: error(of: report.error)))
    case .respond(let response):
      return .end(Ending(response: Response(ffi: response, error: error(of: response.error))))
    case .finished(let runs): return .end(Ending(runs: Int(runs)))
    }
    return .advance(.resume)
  }

  private mutating func name(_ event: FfiEvent, by function: KeyFunction?) -> Input {
    do { return .named(try function?(delivery(event))) } catch { return keep(error) }
  }

  /// Without a request, only the latest error is needed.
  private mutating func keep(_ error: any Error) -> Input {
    let handle = request == nil ? 0 : UInt32(thrown.count)
    thrown[handle] = error
    return .threw(message: String(describing: error), handle: handle)
  }

  private func error(of fault: Fault?) -> (any Error)? {
    fault?.handle.flatMap { thrown[$0] } ?? fault?.asPublic
  }

  private func delivery(_ event: FfiEvent) -> Delivery {
    Delivery(
      scheme: event.values.variant.map(Scheme.init) ?? hooks.verifier!.scheme,
      fields: event.values.fields,
      body: event.body ?? request!.body,
      secretIndex: Int(event.values.secretIndex),
      sentHeaders: event.headers.map(SentHeaders.list) ?? request!.headers,
      isBatchEvent: event.isBatchEvent)
  }
}

/// Runs code that waits on a thread that may be held up, which Swift's cooperative ones may not.
package func blocking<T: Sendable>(_ work: @escaping @Sendable () throws -> T) async throws -> T {
  try await withCheckedThrowingContinuation { continuation in
    DispatchQueue.global().async { continuation.resume(with: Result(catching: work)) }
  }
}

import Foundation
internal import TruehookBindings

/// Downloads a provider's key, in place of the built-in HTTPS client. It returns the body of a 200 response, and
/// otherwise throws. It must not follow redirects.
public typealias Fetch = @Sendable (FetchRequest) async throws -> Data

/// A request for a provider's key. Its body may hold your credentials.
public struct FetchRequest: Sendable, Redacted {
  let ffi: TruehookBindings.FetchRequest

  /// An HTTPS URL on one of the provider's own hosts.
  public var url: String { ffi.url }
  public var method: String { ffi.method }
  public var headers: [String: String] { .init(ffi.headers) }
  /// Empty for a `GET`.
  public var body: Data { ffi.body }
}

/// One call of a ``Fetch``, with a deadline.
final class Download: @unchecked Sendable {
  private struct TimedOut: Error, CustomStringConvertible {
    let description: String
  }

  private let fetch: Fetch
  private let request: FetchRequest
  private let seconds: Double
  private let done = DispatchSemaphore(value: 0)
  /// Written once, before `done` is signalled.
  private var result: Result<Data, any Error>?

  init(_ fetch: @escaping Fetch, _ request: FetchRequest, within seconds: Double) {
    (self.fetch, self.request, self.seconds) = (fetch, request, seconds)
  }

  /// The deadline also ends a deadlock: the task cannot start while every cooperative thread waits here.
  func wait() throws -> Data {
    let task = Task.detached { [self] in
      do { result = .success(try await fetch(request)) } catch { result = .failure(error) }
      done.signal()
    }
    guard done.wait(timeout: .now() + seconds) == .success else {
      task.cancel()
      throw TimedOut(description: "fetch took more than \(Int(seconds)) s")
    }
    return try result!.get()
  }
}

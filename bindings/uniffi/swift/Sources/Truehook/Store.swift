import Foundation
package import TruehookBindings

/// The record of handled events. Its calls block, and throw ``StoreError`` if it cannot be reached.
public struct Store: Sendable {
  package let ffi: FfiStore

  /// On a new thread, because the exiting one has lost the thread-local values that Rust needs.
  private static let closesAtExit = atexit {
    let closed = DispatchSemaphore(value: 0)
    Thread.detachNewThread {
      ffiCloseStores()
      closed.signal()
    }
    closed.wait()
  }

  private init(ffi: FfiStore) {
    self.ffi = ffi
    _ = Self.closesAtExit
  }

  /// A store of your own. Test it with `checkStore` of `TruehookTesting`.
  public init(_ backend: some Backend) { self.init(ffi: .custom(BackendCalls(backend))) }

  /// Opens `memory:` or `sqlite:///hooks.db`, and except on iOS `redis://…` or `postgres://…`.
  public static func open(_ url: String) throws -> Store {
    Store(ffi: try native { try FfiStore(url) })
  }

  /// Opens a SQLite file, whatever characters its path has.
  public static func open(file: URL) throws -> Store {
    let path = file.path.addingPercentEncoding(withAllowedCharacters: .alphanumerics)
    return try open("sqlite:///\(path ?? "")")
  }

  /// Runs `work` unless it has been done for this key, or is being done: for a queue's workers. Returns
  /// `processed`, `duplicate` or `inProgress`. What `work` throws frees the key, and is thrown on.
  @discardableResult
  public func once<Value>(
    scope: String, key: String, lease: TimeInterval? = nil, maxRuntime: TimeInterval? = nil,
    retention: TimeInterval? = nil, work: () throws -> Value
  ) throws -> Outcome {
    let loop = try begin(scope, key, lease, maxRuntime, retention)
    return try outcome(of: loop.run { _, _ in try Input(result: work()) })
  }

  /// `once`, for async work. Cancelling the caller does not cancel the work.
  @discardableResult
  public func onceAsync<Value>(
    scope: String, key: String, lease: TimeInterval? = nil, maxRuntime: TimeInterval? = nil,
    retention: TimeInterval? = nil, work: @escaping @Sendable () async throws -> Value
  ) async throws -> Outcome {
    let loop = try begin(scope, key, lease, maxRuntime, retention)
    return try await outcome(of: loop.runAsync { _, _ in try await Input(awaiting: work()) })
  }

  /// Tries to take an event for `lease`, 15 seconds by default. `once` does this and the rest for you.
  public func claim(
    scope: String, key: String, lease: TimeInterval? = nil, retention: TimeInterval? = nil
  ) throws -> Claim {
    let config = ClaimConfig(lease: lease, maxRuntime: nil, retention: retention)
    let claim = try native { try ffi.claim(scope, key, config) }
    return Claim(state: named(claim.state()), ffi: claim)
  }

  /// Removes an event's record, so that a resend is handled again. Says whether there was one.
  @discardableResult
  public func forget(scope: String, key: String) throws -> Bool {
    try native { try ffi.forget(scope, key) }
  }

  /// Records what is pending, as also happens at a normal exit. An app should call it before it is suspended.
  public func close() { ffi.shutDown() }

  private func begin(
    _ scope: String, _ key: String, _ lease: TimeInterval?, _ maxRuntime: TimeInterval?,
    _ retention: TimeInterval?
  ) throws -> Loop {
    let config = ClaimConfig(lease: lease, maxRuntime: maxRuntime, retention: retention)
    let hooks = Hooks()
    return Loop(session: try native { try ffi.once(scope, key, config, hooks) }, hooks: hooks)
  }

  private func outcome(of ending: Loop.Ending) throws -> Outcome {
    if let error = ending.response?.error { throw error }
    return ending.response!.outcome
  }
}

/// One worker's hold on one event. Each call says whether the claim was still held.
public struct Claim: Sendable {
  public typealias State = ClaimState

  /// What the claim found. Only an acquired claim can be renewed, completed or released.
  public let state: State
  let ffi: FfiClaim

  /// Starts the lease anew.
  public func renew() throws -> Bool { try native(ffi.renew) }

  /// Marks the event as handled.
  @discardableResult
  public func complete() throws -> Bool { try native(ffi.complete) }

  /// Gives the event up, so that a retry runs at once.
  @discardableResult
  public func release() throws -> Bool { try native(ffi.release) }
}

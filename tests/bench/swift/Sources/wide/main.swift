// Every feature from Swift. Each language's twin of this does the same work.
import Foundation
import Timing
import Truehook
import TruehookTesting

func report(_ name: String, _ calls: Int, _ call: (Int) throws -> Void) throws {
  print("\(name)\t\(try bestTime(calls, rounds: 30, call))")
}

/// The fields that an application might decode.
struct Event: Decodable {
  struct Line: Decodable {
    let id: String
    let amount: Int
  }
  struct Payload: Decodable { let lines: [Line] }
  let data: Payload
}

func timeEverything() throws {
  let (inputs, environment) = (try Inputs.load(), ProcessInfo.processInfo.environment)
  let (secret, started) = (environment["TRUEHOOK_SECRET"]!, ContinuousClock.now)
  let verifier = try Verifier("beepclock", secret: secret)
  let signer = try Signer("beepclock", secret: secret)
  print("load and first verifier\t\((ContinuousClock.now - started) / .microseconds(1))")
  guard let url = environment["BENCH_URL"] else { return }

  let receiver = try Receiver(verifier, store: .open("memory:"), scope: "bench")
  let sender = try Sender("beepclock")
  try sender.addEndpoint(url, secret: secret)
  var scopes = 0

  try report("construct", 100) { _ in _ = try Verifier("beepclock", secret: secret) }
  for (size, texts) in inputs.sizes {
    let (bodies, changed) = (texts.map { Data($0.utf8) }, texts.map { Data("\($0)\n".utf8) })
    let headers = try bodies.map { try inputs.headers.merging(signer.sign($0).headers) { $1 } }
    let verify = { (at: Int) in try verifier.verify(bodies[at], headers: headers[at]) }
    try report("verify, \(size)", bodies.count) { _ = try verify($0) }
    try report("refuse, \(size)", bodies.count) { at in
      precondition((try? verifier.verify(changed[at], headers: headers[at])) == nil)
    }
    try report("verify and `id`, \(size)", bodies.count) { _ = try verify($0).id }
    try report("verify and `json`, \(size)", bodies.count) { _ = try verify($0).json(Event.self) }
    try report("sign, \(size)", bodies.count) { _ = try signer.sign(bodies[$0]) }
    try report("diagnose, \(size)", 3) {
      _ = try verifier.diagnose(changed[$0], headers: headers[$0])
    }
    try report("handle, \(size)", bodies.count) { at in
      scopes += 1  // A new scope makes every event a new one.
      let response = try receiver.handle(bodies[at], headers: headers[at], scope: "\(scopes)") {
        _ in
      }
      precondition(response.outcome == .processed)
    }
    try report("send, \(size)", 3) {
      _ = try sender.publish("a.b", body: bodies[$0])
      try sender.run()
    }
  }
  precondition(sender.deliveries().allSatisfy { $0.status == .succeeded })
}

try timeEverything()

"""Every feature from Python. Each language's twin of this does the same work."""

import os
import time

from timing import BODIES, HEADERS, best_times

SECRET = os.environ["TRUEHOOK_SECRET"]

started = time.perf_counter()
from truehook import Receiver, Signer, Store, VerificationError, Verifier  # noqa: E402

verifier, signer = Verifier("beepclock", SECRET), Signer("beepclock", SECRET)
print(f"load and first verifier\t{(time.perf_counter() - started) * 1e6}")
if "BENCH_URL" not in os.environ:
    raise SystemExit

from truehook.testing import Sender  # noqa: E402


def report(name, function, calls):
    print(f"{name}\t{best_times({name: (function, calls)}, rounds=20)[name]}")


def refuse(body, headers):
    try:
        verifier.verify(body, headers)
    except VerificationError:
        return
    raise AssertionError("it verified")


def handle(body, headers):
    # A new scope makes every event a new one.
    response = receiver.handle(body, headers, lambda _: None, scope=str(next(scopes)))
    assert response.outcome == "processed"


def send(body, _):
    sender.publish("a.b", body=body)
    sender.run()


receiver, scopes = Receiver(verifier, Store.open("memory:"), scope="bench"), iter(range(10**9))
sender = Sender("beepclock")
sender.add_endpoint(os.environ["BENCH_URL"], secret=SECRET)

report("construct", Verifier, [("beepclock", SECRET)] * 100)
for size, bodies in BODIES.items():
    valid = [(body, HEADERS | signer.sign(body).headers) for body in bodies]
    changed = [(body + b"\n", headers) for body, headers in valid]
    report(f"verify, {size}", verifier.verify, valid)
    report(f"refuse, {size}", refuse, changed)
    report(f"verify and `id`, {size}", lambda *request: verifier.verify(*request).id, valid)
    report(f"verify and `json`, {size}", lambda *request: verifier.verify(*request).json(), valid)
    report(f"sign, {size}", lambda body, _: signer.sign(body), valid)
    report(f"diagnose, {size}", verifier.diagnose, changed[:3])
    report(f"handle, {size}", handle, valid)
    report(f"send, {size}", send, valid[:3])
assert not sender.deliveries(status="failed")

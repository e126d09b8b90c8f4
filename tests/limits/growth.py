"""How processor time and peak memory grow from 3 MB to 30 MB, for each awkward shape of body."""

from probing import INTERFACES, SHAPES, forged, probe

SMALL, LARGE = 3_000_000, 30_000_000


def long_form(size):
    fields = (b"%d=%b" % (-n, b"a+%41" * (size // 45_000)) for n in range(9_000))
    return forged("twilio", b"&".join(fields))


# A debug build takes minutes to diagnose this one, so the tests leave it out.
SHAPES["forged, long form fields"] = (long_form, "signature_mismatch")

print("\n| 3 MB to 30 MB, whole process | " + " | ".join(INTERFACES) + " |")
print("|---" + "|---:" * len(INTERFACES) + "|")
failures = []
for shape, (request, outcome) in SHAPES.items():
    requests, cells = [request(SMALL), request(LARGE)], []
    for interface in INTERFACES:
        small, large = runs = [probe(interface, request) for request in requests]
        failures += [
            (shape, interface, run.output[:500]) for run in runs if outcome not in run.output
        ]
        cells.append(
            f"{small.cpu_seconds:.2f} to {large.cpu_seconds:.2f} s, {large.peak_bytes >> 20} MiB"
        )
    print(f"| {shape} | " + " | ".join(cells) + " |", flush=True)
assert not failures, failures

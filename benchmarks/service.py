"""Start `locant serve` on loopback, and measure one client's latency and then many clients' errors and memory.

    python benchmarks/service.py --model my-model --clients 32 --seconds 60

A request is one invented post with its profile, or a thousand. The clients run on the same machine as the server.
"""

import argparse
import http.client
import json
import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle, islice

import psutil

import locant

MOST_REQUESTS = 20_000  # of one client


def ask(port: int, bodies: list[bytes], requests: int, seconds: float, rows: int = 1) -> tuple[list[float], int]:
    """The seconds that each good answer took, and the number of errors."""
    times, errors, end = [], 0, time.monotonic() + seconds
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        for body in islice(cycle(bodies), requests):
            if (start := time.monotonic()) > end:
                break
            try:
                connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
                if len(json.loads(connection.getresponse().read())["predictions"]) != rows:
                    raise ValueError("Not a row for each user")
                times.append(time.monotonic() - start)
            except (OSError, http.client.HTTPException, ValueError, KeyError):
                errors += 1
                connection.close()
    return times, errors


def summary(times: list[float]) -> str:
    return (
        f"median {1000 * statistics.median(times):.1f} ms, 99% {1000 * statistics.quantiles(times, n=100)[-1]:.1f} ms"
    )


def measure(server: psutil.Process, port: int, clients: int, seconds: float) -> int:
    posts = locant.synth(1000).unique("user_id", maintain_order=True).drop("lat", "lon", "geotag")
    bodies = [b'{"posts": [%s]}' % line.encode() for line in posts.write_ndjson().splitlines()]

    before = sum(server.cpu_times()[:2])
    times, errors = ask(port, bodies, 500, 30)
    spent = (sum(server.cpu_times()[:2]) - before) / len(times)
    print(f"One client: {summary(times)}, {1000 * spent:.1f} ms of the server's CPU a request, {errors} errors")

    together = b'{"posts": %s}' % posts.write_json().encode()
    times, refused = ask(port, [together], 100, 30, len(posts))
    print(f"{len(posts):,} posts in a request: {summary(times)}, {refused} errors")

    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(ask, port, bodies[first::clients], MOST_REQUESTS, seconds) for first in range(clients)]
        memory = []
        for _ in range(6):
            time.sleep(seconds / 6)
            memory.append(f"{server.memory_info().rss / 1e6:.0f}")
    times, failed = [took for client in running for took in client.result()[0]], sum(c.result()[1] for c in running)
    print(
        f"{clients} clients for {seconds:g} s: {len(times) / seconds:.0f} a second, {summary(times)}, {failed} errors"
    )
    print(f"The server's memory at six even steps: {', '.join(memory)} MB")
    return errors + refused + failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model")
    parser.add_argument("--clients", type=int, default=32, choices=range(1, 129), metavar="1..128")
    parser.add_argument("--seconds", type=int, default=60, choices=range(1, 601), metavar="1..600")
    options = parser.parse_args()

    command = [sys.executable, "-c", "from locant.cli.app import main; main()", "serve", "--port", "0"]
    command += ["--model", options.model] if options.model else []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = ""
            while not (port := re.search(r"127\.0\.0\.1:(\d+)", said)):
                said += server.stderr.readline() or sys.exit(said)
            errors = measure(psutil.Process(server.pid), int(port[1]), options.clients, options.seconds)
        finally:
            server.terminate()
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Prints a day of combined-format log for timing the replay: make-log.py LINES [scattered]"""
import random
import sys
import time

DAY = 86_400
START = 1_779_000_000 // DAY * DAY
RESOURCES = ["orders", "products", "users", "carts"]
AGENT = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36"

lines = int(sys.argv[1])
scattered = sys.argv[2:] == ["scattered"]
rng = random.Random(1)
clients = [
    "%d.%d.%d.%d" % (rng.randint(11, 200), rng.randrange(256), rng.randrange(256), rng.randrange(256))
    for _ in range(1_000_000 if scattered else 200_000)
]
times = [time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(START + second)) for second in range(DAY + 5)]

for i in range(lines):
    second = int(rng.random() * DAY) if scattered else i * DAY // lines + int(rng.random() * 5)
    # The power makes a few clients busy and most of them rare.
    client = clients[int(len(clients) * rng.random() ** (2 if scattered else 4))]
    item = i if scattered else int(rng.random() * 5_000)
    request = f"GET /api/{RESOURCES[i % 4]}/{item}?page={i % 7} HTTP/1.1"
    status = 200 if i % 31 else 404
    print(f'{client} - - [{times[second]}] "{request}" {status} {i % 9_000} "-" "{AGENT % (100 + i % 40)}"')

"""Clients that call without pause while what they ask about keeps changing, and what that costs a server."""

import itertools
import threading
import time
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil

from tests.support import WINDOWS, Connection, eventually

CLIENTS = 4
GROWTH_BYTES = 20 * 2**20


class Load(ABC):
    def __init__(self, folder):
        self.folder = folder
        self.edition = 1
        self.calls = 0
        self.seen = set()
        self._clients = []
        self.change_everything()

    @abstractmethod
    def call(self, connection, number):
        """Checks a reply, and returns the editions that it shows."""

    @abstractmethod
    def change_everything(self):
        """Brings the files to `self.edition`."""

    @contextmanager
    def against(self, urls, pause):
        finished, numbers = threading.Event(), itertools.count(1)

        def client(url):
            connection = Connection(url)
            while not finished.wait(pause):
                self.calls = number = next(numbers)
                self.seen.update(self.call(connection, number))

        with ThreadPoolExecutor(CLIENTS) as threads:
            self._clients = [threads.submit(client, urls[number % len(urls)]) for number in range(CLIENTS)]
            try:
                yield
            finally:
                finished.set()
        for finished_client in self._clients:
            finished_client.result()

    def churn_until(self, calls):
        while True:
            self.edition += 1
            self.change_everything()
            eventually(self.latest_is_served, 120)
            if self.calls >= calls:
                return

    def latest_is_served(self):
        for client in self._clients:
            if client.done():
                client.result()
        return self.edition in self.seen


def footprint(server):
    """The least of a few readings, since a rebuild briefly holds two bundles."""
    process, memory, files = psutil.Process(server.process.pid), [], []
    for _ in range(10):
        usage = process.memory_info()
        memory.append(usage.rss - getattr(usage, "shared", 0))
        files.append(process.num_handles() if WINDOWS else process.num_fds())
        time.sleep(0.02)
    return min(memory), min(files)


def assert_no_growth(early, late):
    for (memory_before, files_before), (memory_after, files_after) in zip(early, late, strict=True):
        assert memory_after - memory_before < GROWTH_BYTES
        assert files_after - files_before <= 2 * CLIENTS

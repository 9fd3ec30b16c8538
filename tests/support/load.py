"""Searchers who keep a web server busy, and note what fails."""

import threading
from contextlib import contextmanager

SEARCHERS = 3


@contextmanager
def searching(web, query):
    """Gives the status and the number of results of each search so far."""
    answers, done = [], threading.Event()

    def search():
        while not done.wait(0.02):
            answer = web.get("/api/search", q=query)
            answers.append((answer.status_code, len(answer.json().get("results", ()))))

    threads = [threading.Thread(target=search) for _ in range(SEARCHERS)]
    for thread in threads:
        thread.start()
    try:
        yield answers
    finally:
        done.set()
        for thread in threads:
            thread.join()

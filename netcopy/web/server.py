"""Runs the application until SIGTERM or SIGINT, and takes the samples for its charts."""

import contextlib
import logging
import os
import signal
import socket
import threading

import psycopg
import uvicorn
from fastapi import FastAPI

from netcopy import supervision
from netcopy.reports import trends
from netcopy.web.services import Services

_SAMPLE_SECONDS = 20
_GRACE_SECONDS = 5
_HEARTBEAT_SECONDS = 5


def make_server(app: FastAPI) -> uvicorn.Server:
    # No access log: it would keep what people search for.
    config = uvicorn.Config(
        app,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
        callback_notify=_show_life,
        timeout_notify=_HEARTBEAT_SECONDS,
    )
    return uvicorn.Server(config)


def serve(app: FastAPI, listener: socket.socket, *, orders: int | None) -> None:
    """`orders` is a pipe from a supervisor, whose end means stop."""
    server, over = make_server(app), threading.Event()

    def stop(*_: object) -> None:
        server.should_exit = True

    def obey(pipe: int) -> None:
        while os.read(pipe, 1):
            pass
        stop()

    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # it warns of each lost connection
    # uvicorn raises the signal again once it has stopped, for whoever handled it before.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, stop)
    if orders is not None:
        threading.Thread(target=obey, args=(orders,), daemon=True).start()
    threading.Thread(target=_sample, args=(app.state.services, over), daemon=True).start()
    try:
        server.run([listener])
    finally:
        supervision.report_stopping()
        over.set()


async def _show_life() -> None:
    """From the loop that takes requests, and first when it begins to."""
    supervision.report_ready()
    supervision.report_alive()


def _sample(services: Services, over: threading.Event) -> None:
    while not over.is_set():
        # Whatever keeps the database from taking a sample shows as a gap in the charts.
        with contextlib.suppress(psycopg.Error), services.desk.borrow() as conn:
            trends.take_sample(conn)
        over.wait(_SAMPLE_SECONDS)

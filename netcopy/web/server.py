"""Runs the application under uvicorn until it is stopped, and samples activity for the charts."""

import contextlib
import os
import signal
import socket
import threading

import psycopg
import uvicorn
from fastapi import FastAPI

from netcopy import supervision
from netcopy.reports import activity
from netcopy.web.services import Services

_SAMPLE_SECONDS = 20
_GRACE_SECONDS = 5
_HEARTBEAT_SECONDS = 5


def make_server(app: FastAPI) -> uvicorn.Server:
    # No access log: it would record who searches for what.
    config = uvicorn.Config(
        app,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
        callback_notify=_notify_watchdog,
        timeout_notify=_HEARTBEAT_SECONDS,
    )
    return uvicorn.Server(config)


def serve(app: FastAPI, listener: socket.socket, *, control_fd: int | None) -> None:
    """`control_fd` is a pipe from the supervisor. End of file on it stops the server."""
    server, stopped = make_server(app), threading.Event()

    def stop(*_: object) -> None:
        server.should_exit = True

    def stop_at_eof(pipe: int) -> None:
        while os.read(pipe, 1):
            pass
        stop()

    # uvicorn raises the signal again once it has stopped, for the previous handler.
    for signum in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signum, stop)
    if control_fd is not None:
        threading.Thread(target=stop_at_eof, args=(control_fd,), daemon=True).start()
    threading.Thread(target=_sample, args=(app.state.services, stopped), daemon=True).start()
    try:
        server.run([listener])
    finally:
        supervision.report_stopping()
        stopped.set()


async def _notify_watchdog() -> None:
    """Runs on the event loop, so a blocked loop misses its heartbeat."""
    supervision.report_ready()
    supervision.report_alive()


def _sample(services: Services, stopped: threading.Event) -> None:
    while not stopped.is_set():
        # A failed sample shows as a gap in the charts.
        with contextlib.suppress(psycopg.Error), services.write_pool.borrow() as conn:
            activity.take_sample(conn)
        stopped.wait(_SAMPLE_SECONDS)

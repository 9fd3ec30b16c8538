"""`netcopy web`: the web server, and the secrets of its roles."""

import socket
import sys

import click

from netcopy import db
from netcopy.access import logins
from netcopy.cli import pidfiles
from netcopy.cli.context import command, connect, get_settings
from netcopy.cli.output import echo, echo_err
from netcopy.cli.supervisor import STOPPED
from netcopy.web import invocation, listen_socket

_ROLE = click.Choice([role.name for role in logins.Role if role])

port_option = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help=f"The port of the web pages (the first free one from {listen_socket.DEFAULT_PORT}).",
)


@command
@port_option
@click.option(
    "--secret",
    type=_ROLE,
    is_flag=False,
    flag_value="operator",
    help="Print the secret that signs a role in (operator), and exit.",
)
@click.option("--renew", is_flag=True, help="With --secret: make a new one, and sign all out.")
@click.option("--supervised", is_flag=True, hidden=True)
@click.option("--socket", "descriptor", type=int, hidden=True)
def web(
    port: int | None, secret: str | None, renew: bool, supervised: bool, descriptor: int | None
) -> None:
    """Serve the search page, the archive and the operator's desk, without the bots."""
    if secret:
        echo(logins.get_secret(connect(), logins.Role[secret], renew=renew))
        return
    if renew:
        raise click.UsageError("--renew goes with --secret.")
    from netcopy.web.app import create_app
    from netcopy.web.server import serve

    settings = get_settings()
    listener = listen(port) if descriptor is None else socket.socket(fileno=descriptor)
    app = create_app(settings)
    with pidfiles.pidfile(settings.home, "web", listen_socket.base_url(listener)):
        if not supervised:  # or one that is slow to start could undo a `netcopy down`
            db.connect(settings).close()
            announce(listener)
        serve(app, listener, control_fd=sys.stdin.fileno() if supervised else None)
    if supervised:
        sys.exit(STOPPED)


def listen(port: int | None) -> socket.socket:
    """A socket that closes with the command."""
    return click.get_current_context().with_resource(listen_socket.listen(get_settings().web, port))


def announce(listener: socket.socket) -> None:
    settings = get_settings().web
    address = listen_socket.base_url(listener) + settings.root_path
    echo_err(f"Search at {address}/")
    secret_command = invocation.secret_command(get_settings())
    echo_err(f"The desk is at {address}/admin and `{secret_command}` prints its secret")
    if not (listen_socket.is_loopback(listener) or settings.private):
        echo_err("Warning: whoever can reach this port can read every stored page; see web.private")
    if (settings.user_header or settings.groups_header) and not settings.trusted_proxies:
        echo_err("Warning: no proxy's sign-in is believed until web.trusted_proxies names it")

"""Serves a stored version in a CSP sandbox, which runs no script and loads only from this host."""

from typing import Any, NamedTuple
from urllib.parse import quote

from fastapi import Request
from fastapi.responses import HTMLResponse, Response

from netcopy.parse import filetypes, reader
from netcopy.parse.assets import CSS, is_font, is_style_sheet
from netcopy.parse.charset import decode, decode_with_encoding
from netcopy.parse.media_types import HTML, XHTML, is_binary, media_type
from netcopy.parse.page import UnreadableError
from netcopy.reports.archive import Memento, Timeline
from netcopy.store.versions import Version
from netcopy.web.archive.rewriting import Prefixes, rewrite_css, rewrite_html
from netcopy.web.archive.sprites import ReadAsset
from netcopy.web.templating import render_to_string

HEADERS = {
    "Content-Security-Policy": (
        "sandbox allow-top-navigation-by-user-activation allow-downloads; default-src 'none'; "
        "style-src 'self' 'unsafe-inline' data:; img-src 'self' data:; font-src 'self' data:; "
        "frame-src 'self'; form-action 'none'; base-uri 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
    "Vary": "accept",
}
_ASSET_MODES = ("im_", "cs_")
RAW_MODES = ("id_", *_ASSET_MODES)  # these get the bytes as fetched, never a rendered DOM
# A browser executes nothing in these, so they need not be downloads.
_RASTER_IMAGES = {"image/png", "image/jpeg", "image/gif", "image/webp", "image/avif"}
_INERT_TYPES = {CSS, "text/plain", *_RASTER_IMAGES}


class Shown(NamedTuple):
    timeline: Timeline
    copy: Memento
    version: Version
    recognized: dict[int, str]  # the text of its scanned pages
    read_asset: ReadAsset  # of the same time


def link_prefixes(base_path: str, stamp: str, ticket: str) -> Prefixes:
    start = f"{base_path}/web/{stamp}"
    return Prefixes(f"{start}/", f"{start}if_{ticket}/", f"{start}im_{ticket}/")


def respond(request: Request, shown: Shown, mode: str, prefixes: Prefixes) -> Response:
    """The modes are Wayback's: none for a page with our bar, `if_` without, `id_` unchanged."""
    timeline, copy, version, recognized, read_asset = shown
    kind = media_type(version.body, version.headers, version.url)
    is_markup = kind in (HTML, XHTML)
    if mode in _ASSET_MODES:
        return _asset_response(version, kind, prefixes)
    if mode == "id_" or not (is_markup or HTML in request.headers.get("accept", "")):
        return _raw_response(version, kind)
    context = {"timeline": timeline, "copy": copy}
    if is_markup:
        page = rewrite_html(version, prefixes, read_asset)
        if "<frameset" in page and not mode:  # a browser drops whatever follows one
            page = render_to_string(
                request, "archive/frameset.html", source=prefixes.frame + timeline.url, **context
            )
    else:
        content = _content(version, recognized, kind, prefixes)
        page = render_to_string(request, "archive/file.html", media_type=kind, **content, **context)
    bar = "" if mode else render_to_string(request, "archive/bar.html", **context)
    return HTMLResponse(page + bar, headers=HEADERS)


def _content(
    version: Version, recognized: dict[int, str], kind: str, prefixes: Prefixes
) -> dict[str, Any]:
    """A document may hold scripts, so it is shown as text, and not handed to a viewer."""
    if filetypes.is_document(kind):
        try:
            return {"blocks": reader.read(*version, recognized).blocks}
        except UnreadableError as error:
            return {"problem": str(error)}
    if kind.startswith("image/"):
        return {"image": prefixes.asset + version.url}
    return {"text": decode(version.body, version.headers)} if _is_text(version, kind) else {}


def _asset_response(version: Version, kind: str, prefixes: Prefixes) -> Response:
    if is_style_sheet(version.url, kind):
        css = rewrite_css(version, prefixes).encode(errors="replace")
        response = Response(css, 200, HEADERS, CSS)
    else:
        response = _raw_response(version, kind)
    if is_font(version.body):
        response.headers["Access-Control-Allow-Origin"] = "null"  # the sandbox's opaque origin
    response.headers["Cache-Control"] = "private, max-age=600"
    return response


def _raw_response(version: Version, kind: str) -> Response:
    headers = HEADERS | {"Content-Type": kind}
    if _is_text(version, kind):
        encoding = decode_with_encoding(version.body, version.headers).encoding
        headers["Content-Type"] += f"; charset={encoding}"
    if "javascript" in kind or "ecmascript" in kind:  # or our own pages could be made to load it
        headers["Content-Type"] = "text/plain"
    if kind not in _INERT_TYPES:
        name = filetypes.file_name(version.url, version.headers)[-100:] or "index"
        headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name, '')}"
    return Response(version.body, headers=headers)


def _is_text(version: Version, kind: str) -> bool:
    is_text_type = kind.startswith("text/") or kind.endswith(("/xml", "xhtml+xml", "/json"))
    return is_text_type and not is_binary(version.body)

"""Masks the text that a server writes anew for each request: clocks, durations and ids."""

import re

_NAME_IN_DATE = (
    r"(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]*+"
)
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d++)?)?(?:\s?[ap]m\b)?(?:z|\s?[+-]\d\d:?\d\d)?"
_DATE = rf"""(?: (?: \d{{1,4}} [-/] \d\d? [-/] \d{{1,4}}
        | \d\d?\.\d\d?\.\d{{4}} | \d{{4}}\.\d\d\.\d\d ) t?
    | (?: (?:{_NAME_IN_DATE} | \d\d?(?:st|nd|rd|th)?) [,.]? \s ){{1,3}}
      (?: {_CLOCK} \s [a-z]*+ \s? )? \d{{4}} )"""
_DURATION = r"\d++(?:[.,]\d++)?\s?(?:[mµun]?s|(?:milli)?sec(?:ond)?s?|queries)\b"
_ID = r"(?=[\w+/-]{0,80}?\d)[\w+/-]{8,}+=*"
_ADDRESS = r"\d{1,3}(?:\.\d{1,3}){3}"
_VALUE = re.compile(
    rf"(?ix) (?<!\w) (?: {_ADDRESS} | {_DATE} | {_CLOCK} | {_DURATION} | {_ID} ) | {_CLOCK}"
)

# A stamp is a whole phrase: it says how the page was made, and then has nothing but values.
_PHRASE_START = r"(?: ^ | (?<=[|·•(\[]) | (?<=[.;:|·•–—-][ ]) )"
_PAGE = r"(?:this[ ])? (?:page|document|site|report) [ ] (?:was[ ])?"
_MADE = r"""(?:last[ ]|automatically[ ]|auto-?)?
    (?:generated|rendered|updated|modified|refreshed|retrieved|printed|generiert|erzeugt|générée?
      |generad[ao])"""
_LEAD = rf"""(?:
      (?: {_PHRASE_START} {_PAGE} | \b (?-i:Page|This[ ]page) [ ] (?:was[ ])? )
      (?: {_MADE} | created | built | served | loaded | cached | processed )
    | (?: {_PHRASE_START} | \b (?=(?-i:Last|Generated)) ) {_MADE}
    | {_PHRASE_START} (?: it[ ]is[ ](?:currently|now) | timestamp | (?:page[ ])? load[ ]time
      | (?:the[ ])? (?:server|current|generation|render|execution) [ ] time (?:[ ]is)? )
    ) (?: [ ] by (?:[ ]\S{{1,40}}){{1,3}}? (?=[ ](?:on|at|in)[ ]) )?"""
_LINK = r"(?: [ ,:@(] | \b (?:at|on|in|with|and|am|um|le|à|el) \b ){0,8}"
_MOMENT = rf"""(?: {_DATE} | {_CLOCK} (?: [ ] (?-i:[A-Z]{{1,3}}T|UTC) \b )? | {_DURATION}
    | \d{{10,13}} \b | {_NAME_IN_DATE} )"""
_PHRASE_END = r"(?= [ ]? (?: $ | [^\w\s] | (?:by|for|with|using) \b ) )"
_STAMP = re.compile(
    rf"""(?imx) (?P<lead> {_LEAD} {_LINK} \n? )
      {_MOMENT} (?: {_LINK} {_MOMENT} ){{0,5}} {_PHRASE_END}
    | (?P<name> \b (?: (?:request|ray|trace|correlation) [ -]? id :? | (?:session[ ]id|nonce
      | (?:csrf|form) [ ] token | csrf) : ) ) \s {_ID}
    | ^ {_DATE} [ ,]* (?=\d\d?:\d\d:\d\d) {_CLOCK} [ ]? [a-z]{{0,4}} $"""
)


def without_volatile_values(text: str) -> str:
    """Without any date, time, duration, address or id, whatever it stands for."""
    return _VALUE.sub("", text)


def without_timestamps(lines: str) -> str:
    """Without those that say how the page was made. The time of a meeting is content."""
    return _STAMP.sub(lambda stamp: stamp["lead"] or stamp["name"] or "", lines)


def is_timestamp(text: str) -> bool:
    return bool(_STAMP.fullmatch(text.rstrip(".")))

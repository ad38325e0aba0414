"""The library writes options as the command takes them. This respells them as keywords."""

import keyword
import re

from . import _core

_TYPES = {name: kind for name, kind, *_ in _core.options()}
_CHOICES = re.findall(r"\b\w*[a-z][\w-]*", " ".join(row[4] for row in _core.options()))
_CHOICE = rf"(?:{'|'.join([*_CHOICES, 'quantile'])})(?:[:,][\w%]+)*(?![\w-])"

# An option, and whatever follows it that can be told from the sentence's next word.
_OPTION = rf"""
    "[^"]*" | `[^`]*` |                                     # the user's own text
    (?<![\w/.-]) --(?P<name>[a-z][a-z-]*)
    (?: [\ =] (?:
        (?P<choices> {_CHOICE} (?: (?:,|\ or)\ {_CHOICE} )* )
      | (?P<value>
            '[^']*' | "[^"]*" | `[^`]*`
          | (?<==) \S+                                      # --na=--
          | [.,](?=\ |$)                                    # --decimal ,
          | (?<=time\ ) [A-Z][\w ]* (?=\.$)                 # --time Order Date.
          | (?!--) [^\sa-z;] \S*? (?=[,;:.]?(?:\ |$))       # no lower-case word
          | (?!out\b|too\b|--) [^\s,;]\S*?                  # a word that ends its clause
            (?=[,;]\ |\.?$|\.\ |\ treats\ |\ would\ )
        )
    ))?
"""

# What tables and verdicts advise. Anything else in them that looks like an option is the user's.
_ADVICE = {
    "--all-levels lists": "all_levels=True lists",
    "--output writes them all": "to_frame() has them all",
}


def keyword_of(name: str) -> str:
    """The name of an option or of a JSON field as Python can spell it."""
    return name.replace("-", "_") + "_" * keyword.iskeyword(name)


def _as_keyword(found: re.Match[str]) -> str:
    name, value = found["name"], found["value"] or ""
    if name not in _TYPES:
        return found[0].replace("--target", "target=") if name else found[0]
    if _TYPES[name] == "flag" or (_TYPES[name] == "switch" and not found["choices"]):
        return f"{keyword_of(name)}=True {value or found['choices'] or ''}".rstrip()
    if found["choices"]:
        value = re.sub(_CHOICE, r'"\g<0>"', found["choices"])
    elif not re.fullmatch(r"|['\"].*|-?[0-9]+(\.[0-9]+)?|[A-Z]", value):
        value = f'"{value.strip("`")}"'
    return f"{keyword_of(name)}={value}"


def in_python_terms(text: str) -> str:
    """Gives --se hc3 as se="hc3"."""
    return re.sub(_OPTION, _as_keyword, text, flags=re.VERBOSE) if "--" in text else text


def advice_in_python_terms(text: str) -> str:
    """The same for a result as it is shown."""
    for command, python in _ADVICE.items():
        text = text.replace(command, python)
    return re.sub(r"add --series (.*?) to see", r'add series="\1" to see', text)

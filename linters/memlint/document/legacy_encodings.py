"""Say what a file that is not Unicode most likely is."""

import re

from memlint.errors import Unreadable

_RUSSIAN = "оеаинтсрвлкмдпуяыь"
_CHINESE = (
    "的一是不了在有和人这中大为上个我以要时来用们生到作地于出就分对成会可主发年动同工也能下过子说产种面而方后多定行学法所"
    "得经之进着等部度家电力里如化高自理起小现实加量都两体制机当使点从业本去把性好应开合还因由其些然前外天日那事平相全表间"
    "样与关各重新线内数正心反你明看原又么利比或但质第向道命此变条只没结解问意建月无系很情者最立代想已通并提直题程展果料象"
    "员位入常文总次式活设及管特件长求基资边流路级少图统接知较将组见计别手期根论运指几区强放决被做必先回则任取据处队记忆"
    "项目配置测试码存缓库务服需须错误启這為個時來們於對會發動過說種後學經進現實點從業開還間樣與關數變條沒結問無題設計處記測試碼"
)
# Python's codec, the name that people know, and the letters that ordinary text in it is full of.
_CANDIDATES = (
    ("cp1251", "Windows-1251", _RUSSIAN),
    ("gbk", "GBK", _CHINESE),
    ("big5", "Big5", _CHINESE),
    ("koi8-r", "KOI8-R", _RUSSIAN),
    ("cp866", "CP866", _RUSSIAN),
    ("cp1252", "Windows-1252", "éèàçüöäßñáíóúê’“”–—…€°"),
)
_SAMPLE_BYTES = 65536


def explain(data: bytes, expected: str, offset: int) -> Unreadable:
    """Why `data` is not the `expected` encoding, which failed at byte `offset`."""
    sample = data[max(0, data.rfind(b"\n", 0, offset)) :][:_SAMPLE_BYTES]
    line = data.count(b"\n", 0, offset) + 1
    if expected == "utf-8" and len(re.findall(rb"[\x00-\x08\x0e-\x1a]", sample)) > len(sample) // 50:
        return Unreadable("binary data, not text", "Restore the note, or exclude the file.")
    lenient = data[: offset + _SAMPLE_BYTES].decode("utf-8", "replace")
    broken = lenient.count("\ufffd")
    if expected != "utf-8" or len(re.findall(r"[^\x00-\x7f]", lenient)) - broken > 2 * broken:
        return Unreadable(
            f"damaged {expected.upper()}: byte {offset:,} on line {line} is not valid",
            "Retype that character, or restore the file from git.",
        )
    _, name, _ = max(_CANDIDATES, key=lambda candidate: _likelihood(sample, candidate[0], candidate[2]))
    return Unreadable(
        f"not UTF-8 (line {line}); the encoding is probably {name}",
        f"Save it as UTF-8, for example with `iconv -f {name} -t UTF-8`.",
    )


def _likelihood(sample: bytes, codec: str, common: str) -> float:
    text = sample.decode(codec, "replace")
    foreign = re.findall(r"[^\x00-\x7f]", text)
    if common is _RUSSIAN:
        # Russian comes in whole words; a lone letter among Latin ones is an accent misread.
        text = "".join(re.findall(r"[а-яёА-ЯЁ][а-яё]{2,}", text))
    letters = set(common)
    return (sum(letter in letters for letter in text) - 3 * foreign.count("\ufffd")) / max(1, len(foreign))

import struct
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.problems import Problem
from foundation import encodings


def decode(data):
    return encodings.decode(data).text


UNICODE = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize(
    "text",
    [
        "All is well.",
        "name;text\r\ngruß;„Grüezi“ 👋\rend\n",
        "Привет, как дела?",
        "name,text\n天气,今天天气很好，我们去公园散步吧。\n",
        "明日の会議は十時からです。\n",
        "नमस्ते, आप कैसे हैं?",
    ],
)
def test_unicode_is_read_with_or_without_a_mark(text, encoding, mark):
    assert decode((mark + text).encode(encoding)) == text


@pytest.mark.parametrize(
    "text",
    [
        "é",
        "café",
        "5 €",
        "gruss;Grüße;Beginne mit „Grüezi“.\nBleib höflich.",
        "¿Qué año? ¡Sí! 1º, 2ª",
        "It’s 20 °C – “warm”… ½ m³ at £5™, 3×4 µm",
        "Hyvää päivää, tämä on pääsy",
        "Þú ert í góðu skapi",
        *(
            f"identifier,tags,text\r\ntone,style,Be friendly and brief.\r\nx,style,{text}\r\n"
            for text in ("Prices are in £.", "Don’t promise.", "Our café is open.", "© 2026 Acme")
        ),
    ],
)
def test_windows_1252_is_read(text):
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("shift_jis", "名前,説明\n挨拶,丁寧に答えてください。\n"),
        ("euc_jp", "名前,説明\n挨拶,丁寧に答えてください。\n"),
        ("gbk", "名称,说明\n问候,请礼貌地回答。\n"),
        ("big5", "名稱,說明\n問候,請禮貌地回答。\n"),
        ("euc_kr", "이름,설명\n인사,정중하게 대답하세요.\n"),
        ("cp1250", "Proszę odpowiadać uprzejmie i zwięźle, także późno."),
        ("cp1250", "Děkuji, přijdu ve čtvrtek večer."),
        ("cp1250", "Az első kérdésre később válaszolunk, köszönjük."),
        ("iso8859_2", "Proszę mówić głośniej, są tu goście."),
        ("cp1251", "имя;текст\nпривет;Отвечайте вежливо.\n"),
        ("koi8_r", "Отвечайте вежливо и коротко."),
        ("cp1253", "Καλημέρα, πώς μπορώ να βοηθήσω;"),
        ("cp1254", "Teşekkürler, yarın görüşmek üzere çıkıyorum."),
        ("cp1255", "שלום, איך אפשר לעזור לך היום?"),
        ("cp1256", "مرحبا، كيف يمكنني مساعدتك اليوم؟"),
        ("mac_roman", "Grüße aus Köln, schöne Straße"),
        ("mac_roman", "Le café est très bon à Noël"),
        ("cp850", "Grüße aus Köln, schöne Straße"),
    ],
)
def test_other_legacy_encodings_are_read_from_a_line_or_two(encoding, text):
    assert decode(text.encode(encoding)) == text


def test_the_evidence_may_lie_at_the_end_of_a_long_file():
    text = "id,name\n" * 50_000 + "1,Grüße aus Köln\n"
    assert decode(text.encode()) == decode(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"plain", "UTF-8"),
        ("Grüße aus Köln".encode("utf-16"), "UTF-16"),
        ("Grüße aus Köln".encode("cp1252"), "Windows-1252"),
        ("名前,説明\n挨拶,丁寧に答えてください。".encode("shift_jis"), "Shift-JIS"),
    ],
)
def test_the_encoding_is_reported_by_a_name_that_can_be_given_back(data, name):
    decoded = encodings.decode(data)
    assert decoded.encoding == name
    assert encodings.decode(data, name) == decoded


@pytest.mark.parametrize("name", ["cp1250", "Windows-1250", "windows_1250"])
def test_a_named_encoding_wins(name):
    assert encodings.decode(b"Say \xa35 now", name) == ("Say Ł5 now", "Windows-1250")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("utf-8", "Line 2 is not UTF-8 text"),
        *[(name, "There is no encoding") for name in ("klingon", "base64", "a\0")],
    ],
)
def test_a_named_encoding_that_does_not_fit_is_refused(name, cause):
    with pytest.raises(Problem, match=cause):
        encodings.decode(b"name\nJos\xe9", name)


def test_a_terminal_log_is_text():
    assert decode(b"\x1b[31mfailed\x1b[0m\x07\x0c") == "\x1b[31mfailed\x1b[0m\x07\x0c"


def test_a_doubled_mark_and_a_dos_end_of_file_are_dropped():
    assert decode("\ufeff\ufeffa,b\r\n\x1a".encode()) == "a,b\r\n"


@pytest.mark.parametrize(
    "data",
    [
        bytes(64),
        bytes(range(256)),
        bytes(range(1, 32)),
        b"\x00\x01\x02\x03" * 50,
        b"\x00\x01" * 50,
        struct.pack("<200h", *range(1, 201)),
        b"hello\0world!",
        "a\0b".encode("utf-16"),
        struct.pack("<200i", *range(200)),
        Random(0).randbytes(4096),
    ],
    ids=len,
)
def test_binary_data_is_refused(data):
    with pytest.raises(Problem, match="binary data") as caught:
        decode(data)
    assert caught.value.code == "unsupported_content"


def test_a_nul_in_text_is_refused_with_its_line():
    with pytest.raises(Problem, match="0x00 on line 3"):
        decode(b"name\nAda\nGr\0ace\n")


@pytest.mark.parametrize("data", [b"\xff\xfeh\0i", b"\xff\xfeh\0\x3d\xd8"])
def test_utf16_that_was_cut_off_is_refused_by_name(data):
    with pytest.raises(Problem, match=r"UTF-16 text.*cut off"):
        decode(data)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\0\0\xfe\xff"]), st.binary())
def test_any_bytes_are_refused_or_give_text_that_a_database_can_store(mark, data):
    try:
        text = decode(mark + data)
    except Problem:
        return
    assert b"\0" not in text.encode()

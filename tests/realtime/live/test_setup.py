import pytest

from sideman.engine.base.errors import SidemanError
from sideman.engine.theory.keys import Key
from sideman.models.base.text_files import read_text
from sideman.realtime.live.settings_file import keep
from sideman.realtime.live.setup import read_settings


def test_settings_as_people_type_and_save_them(tmp_path):
    typed = (
        '\ufeff# Mine\r\n\r\n Style : Jazz \r\nKEY = "b♭ minor"  # sad\r\nKeep going = Yes\r\nCC 66 = Mute  Drums\r\n'
    )
    (path := tmp_path / "s.txt").write_bytes(f"{typed}inputs = Clavier é #2 | pads\r\npattern=Boom Chick".encode())
    settings, setup = read_settings(path)
    assert (settings.style, settings.key, settings.keep_going, settings.pattern) == (
        "jazz",
        Key(10, True),
        True,
        "boom-chick",
    )
    assert (setup.bindings, setup.inputs) == ({"cc66": "mute drums"}, ("Clavier é #2", "pads"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_keeping_a_setting_keeps_its_comment_and_the_files_encoding_and_mode(tmp_path, encoding, end):
    (path := tmp_path / "s.txt").write_bytes(f"# Réglages{end}style = pop  # préféré{end}".encode(encoding))
    path.chmod(0o600)
    keep(path, "style", "folk")
    assert path.read_bytes() == f"# Réglages{end}style = folk  # préféré{end}".encode(encoding)
    assert path.stat().st_mode & 0o777 == 0o600
    keep(path, "inputs", "ピアノ")
    keep(path, "style", "")
    assert read_text(path).splitlines() == ["# Réglages", "inputs = ピアノ", "# préféré"]


@pytest.mark.parametrize("name", ["Piano #A", "Piano #2", "Piano # 1 | Pads #left", "#1 Keys", "Piano #"])
def test_a_ports_name_is_kept_whole(tmp_path, name):
    (path := tmp_path / "s.txt").write_text("outputs = Piano #A # by the window")
    assert read_settings(path)[1].outputs == ("Piano #A",)
    for _ in range(2):
        keep(path, "outputs", name)
    assert read_settings(path)[1].outputs == tuple(name.split(" | "))
    assert path.read_text().endswith(" # by the window\n")


def test_a_sharp_is_no_comment(tmp_path):
    (path := tmp_path / "s.txt").write_text("key = F #m")
    assert read_settings(path)[0].key == Key(6, True)


def test_keeping_a_setting_leaves_the_rest(tmp_path):
    (path := tmp_path / "s.txt").write_text("# Mine\nStyle: pop\nkey = G # for the fiddle\ncc 66 = end\n")
    keep(path, "style", "folk")
    keep(path, "cc66", "")
    assert path.read_text() == "# Mine\nkey = G # for the fiddle\nstyle = folk\n"


@pytest.mark.parametrize(
    "line", ["stile = pop", "style = polka", "cc66 = dance", "channels = bass 17", "volumes = bass", "jazz"]
)
def test_an_error_gives_its_line(tmp_path, line):
    (path := tmp_path / "s.txt").write_text(f"\n{line}")
    with pytest.raises(SidemanError, match="line 2"):
        read_settings(path)


def test_a_pattern_that_has_gone_is_skipped(tmp_path, capsys):
    (path := tmp_path / "s.txt").write_text("pattern = mine")
    assert read_settings(path)[0].pattern == "auto"
    assert "line 1: there is no pattern" in capsys.readouterr().err


def test_volumes_and_instruments_as_people_type_them(tmp_path):
    (path := tmp_path / "s.txt").write_text("Volumes: Bass = 0; drums 127,\ninstruments = chords 128\nsampled = Yes")
    expected = {"volumes": {2: 0, 9: 127}, "instruments": {1: 127}, "sampled": True}
    assert read_settings(path)[1].for_page["mixer"] == expected

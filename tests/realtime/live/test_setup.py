import pytest

from sideman.engine.errors import SidemanError
from sideman.engine.theory.keys import Key
from sideman.realtime.live.setup import read_settings
from sideman.realtime.settings_file import keep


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


def test_a_sharp_is_no_comment(tmp_path):
    (path := tmp_path / "s.txt").write_text("key = F #m")
    assert read_settings(path)[0].key == Key(6, True)


def test_keeping_a_setting_leaves_the_rest(tmp_path):
    (path := tmp_path / "s.txt").write_text("# Mine\nStyle: pop\nkey = G # for the fiddle\ncc 66 = end\n")
    keep(path, "style", "folk")
    keep(path, "cc66", "")
    assert path.read_text() == "# Mine\nkey = G # for the fiddle\nstyle = folk\n"


@pytest.mark.parametrize("line", ["stile = pop", "style = polka", "cc66 = dance", "channels = bass 17", "jazz"])
def test_an_error_gives_its_line(tmp_path, line):
    (path := tmp_path / "s.txt").write_text(f"\n{line}")
    with pytest.raises(SidemanError, match="line 2"):
        read_settings(path)


def test_a_pattern_that_has_gone_is_skipped(tmp_path, capsys):
    (path := tmp_path / "s.txt").write_text("pattern = mine")
    assert read_settings(path)[0].pattern == "auto"
    assert "line 1: there is no pattern" in capsys.readouterr().err

"""The Audit page."""

import pytest


@pytest.mark.parametrize(
    ("title", "body", "to_paste"),
    [
        ("DISABLED TestQ.test_q", "", ["DISABLED test_q (__main__.TestQ)"]),
        ("DISABLED test_q (__main__.TestQ)", "Platform: rocm", ["Platforms: rocm"]),
        ("DISABLED test_q (__main__.TestQ)", "Platforms: cuda", []),
        ("DISABLED test_q", "", []),  # the corrected title would still need a suite
        ("DISABLED resnet loses accuracy", "", []),
    ],
)
def test_only_text_that_can_be_pasted_has_a_copy_button(
    dashboard, tracker, github, title, body, to_paste
):
    github.add(title, body)
    tracker.sync()

    view = dashboard.open("audit")
    assert "Fix: " in view.texts(".entry")[0]
    assert view.texts(".copyable div") == to_paste

    view.fill("Title", title).fill("Body", body).click("Check")
    assert view.texts(".copyable div") == to_paste * 2

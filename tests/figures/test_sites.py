import pytest

from tests.figures.script import Node, at, collect, figures, store

EIGHT = at("2024-06-03T08:00")


def site(db, *arguments):
    return collect("site", *arguments, "--db", db)


def counts(db, name):
    return [each["count"] for each in figures(db, name, "2024-06-03", "2024-06-03")["timeline"]["bins"][32:36]]


def test_a_swapped_node_carries_on_the_sites_history(db):
    store(db, Node("elm").quarters(EIGHT, [1, 2]), Node("spare").quarters(EIGHT + 900, [9, 3, 4]))
    site(db, "swap", "elm", "spare", "--at", "2024-06-03T08:30")
    assert counts(db, "elm") == [1, 2, 3, 4]
    assert figures(db, "elm")["peak_hour"]["count"] == 10
    assert counts(db, "spare") == [None, 9, None, None]


def test_a_moved_node_keeps_two_streets_apart_and_its_date_can_be_corrected(db):
    store(db, Node("pi").quarters(EIGHT, [1, 2, 3, 4]))
    site(db, "assign", "Oak Road", "pi", "--from", "2024-06-03T08:45", "--zone", "europe/london")
    site(db, "assign", "Elm Street", "pi")  # told later, though it came first
    assert (counts(db, "Elm Street"), counts(db, "Oak Road")) == ([1, 2, 3, None], [None, None, None, 4])
    site(db, "unassign", "1")
    listed = site(db, "assign", "oak road", "pi", "--from", "2024-06-03 08:15")
    assert (counts(db, "Elm Street"), counts(db, "Oak Road")) == ([1, None, None, None], [None, 2, 3, 4])
    assert "Oak Road    Europe/London  pi    all   2024-06-03 08:15" in listed


def test_a_nodes_lines_can_count_for_different_sites(tmp_path):
    db, node = str(tmp_path / "counts.sqlite"), Node(lines=("road", "path"))
    node.event(EIGHT, "bicycle", line="path")
    store(db, node.quarters(EIGHT, [2]))
    site(db, "assign", "Towpath", "elm", "--line", "path", "--as", "canal")
    site(db, "set", "Towpath", "--at=-33.9, 151.2")
    path = figures(db, "Towpath")
    assert (path["lines"], path["volumes"]["classes"], path["site"]["latitude"]) == (["canal"], {"bicycle": 1}, -33.9)
    assert figures(db, "elm")["volumes"]["classes"] == {"car": 2}
    assert (path["turns"], path["site"]["zone"]) == (None, "Europe/London")


def test_two_nodes_at_one_site_keep_their_lines_and_are_both_needed(tmp_path):
    db = str(tmp_path / "counts.sqlite")
    store(db, Node("elm").quarters(EIGHT, [1, 1]), Node("oak").quarters(EIGHT, [2]))
    assert "use 'site swap'" in site(db, "assign", "elm", "oak")
    found = figures(db, "elm", "2024-06-03", "2024-06-03")
    assert found["lines"] == ["main (elm)", "main (oak)"]
    assert [(each["count"], each["state"]) for each in found["timeline"]["bins"][32:34]] == [
        (3, "complete"),
        (1, "incomplete"),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["assign", "Oak", "elk"], "no node named 'elk' has reported; known nodes: elm"),
        (["assign", "Oak", "elm", "--line", "mane"], "choose from main"),
        (["assign", "Oak", "elm", "--from", "2024-06-03T08:10"], "round"),
        (["assign", "elm", "elm", "--from", "2024-10-27T01:30"], "the clocks change"),
        (["assign", "Oak", "elm", "--from", "03/06/2024"], "write it as 2027-03-01"),
        (["assign", "Oak", "elm", "--from", "2024-06-03", "--until", "2024-06-01"], "must be later"),
        (["set", "Oak", "--zone", "BST"], "Europe/London"),
        (["set", "Oak", "--at", "151.2,-33.9"], "latitude"),
        (["set", " "], "printable"),
        (["unassign", "7"], "no assignment 7"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, message):
    store(db := str(tmp_path / "counts.sqlite"), Node().quarters(EIGHT, [1]))
    assert message in collect("site", "--db", db, *arguments, status=2)

"""A courier with an old stream in its journal, on a real broker."""

import json
from contextlib import closing, contextmanager

from roadtally.broker import Broker
from roadtally.config import Config
from roadtally.delivery.courier import Courier
from roadtally.delivery.journal import Journal, Stream
from roadtally.device.identity import hardware_id
from tests.fleet import STREAM, event
from tests.support import assert_fits_schema, wait_for

NOW = "e" * 16


@contextmanager
def node(folder, broker, held, sent=True, name="elm"):
    with closing(Journal(folder, 1e9, Stream(STREAM, "elm"))) as journal:
        for seq in range(1, held + 1):
            journal.add(event(seq))
        journal.mark_sent(journal.current, [(1, held)] if sent else [])
    config = Config(node=name, broker=Broker.parse(broker.url, "url"))
    courier = Courier(config, Journal(folder, 1e9, Stream(NOW, name)), ["car"])
    try:
        yield courier
    finally:
        courier.close(linger=False)


def ask(subscriber, request, name="elm", retain=False):
    text = request if isinstance(request, str) else json.dumps(request)
    subscriber.client.publish(f"roadtally/{name}/ask", text, 1, retain).wait_for_publish()


def test_it_announces_what_it_holds_and_answers_on_a_topic_of_its_own(tmp_path, mosquitto):
    subscriber = mosquitto.start().subscribe()
    with node(tmp_path, mosquitto, 10):
        (holdings,) = wait_for(lambda: subscriber.of("holdings"))
        assert holdings["streams"][0] == {"stream": STREAM, "first": 1, "last": 10}
        ask(subscriber, request := {"stream": STREAM, "ranges": [[2, 3], [10, 500]], "hardware": hardware_id()})
        ask(subscriber, {"stream": "0" * 16, "ranges": [[1, 9]]})
        gone, answer, unknown = wait_for(lambda: len(subscriber.of("replay")) == 3 and subscriber.of("replay"))
    assert_fits_schema(request, "ask")
    assert_fits_schema(answer, "replay")
    assert (answer["ranges"], answer["records"]) == ([[2, 3], [10, 10]], [event(2), event(3), event(10)])
    assert [(each["ranges"], each["records"]) for each in (gone, unknown)] == [([[11, 500]], []), ([[1, 9]], [])]
    assert subscriber.of("event") == []


def test_a_request_is_bounded_and_anything_else_does_nothing(tmp_path, mosquitto):
    subscriber = mosquitto.start().subscribe()
    ask(subscriber, {"stream": STREAM, "ranges": [[1, 1]]}, retain=True)
    with node(tmp_path, mosquitto, 3000):
        wait_for(lambda: subscriber.of("holdings"))
        for wrong in (
            "[" * 4000,
            "null",
            "[]",
            '"stream"',
            "\0",
            " " * 5000 + json.dumps({"stream": STREAM, "ranges": [[1, 1]]}),
        ):
            ask(subscriber, wrong)
        for ranges in ([[1, 1e99]], [["1", "2"]], [[1]], [[-5, 5]], {"a": 1}, 7, [[1, 1]] * 101):
            ask(subscriber, {"stream": STREAM, "ranges": ranges})
        for other in ({"hardware": "another"}, {"stream": "../x"}, {"stream": 5}, {"stream": NOW}):
            ask(subscriber, {"stream": STREAM, "ranges": [[1, 1]]} | other)
        ask(subscriber, {"stream": STREAM, "ranges": [[1001, 3000]]})
        ask(subscriber, {"stream": STREAM, "ranges": [[7, 7]]})
        wait_for(lambda: any(each["ranges"] == [[7, 7]] for each in subscriber.of("replay")))
    sent = [record["offset_s"] for answer in subscriber.of("replay") for record in answer["records"]]
    assert sent == [*range(1001, 2001), 7]


def test_a_live_event_overtakes_the_backlog_and_each_goes_once(tmp_path, mosquitto):
    subscriber = mosquitto.start().subscribe()
    with node(tmp_path, mosquitto, 600, sent=False) as courier:
        wait_for(lambda: subscriber.of("event"))
        courier.record(live := event(1, NOW))
        wait_for(lambda: len(subscriber.of("event")) >= 601)
    assert subscriber.of("event").index(live) < 500
    assert [each for each in subscriber.of("event") if each != live] == [event(seq) for seq in range(1, 601)]


def test_a_renamed_node_answers_under_its_new_name_with_records_under_its_old(tmp_path, mosquitto):
    name, subscriber = "oak", mosquitto.start().subscribe()
    with node(tmp_path, mosquitto, 2, sent=False, name=name):
        wait_for(lambda: subscriber.of("holdings", name))
        ask(subscriber, {"stream": STREAM, "ranges": [[1, 2]]}, name)
        assert wait_for(lambda: subscriber.of("replay", name))[0]["records"] == [event(1), event(2)]
    assert not [message for message in subscriber.messages if message.topic.startswith("roadtally/elm/")]

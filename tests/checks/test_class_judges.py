from collections import Counter

import pytest
from boresight.checks import meanings
from boresight.checks.classes import Answers, Sides, classes_meet
from boresight.pipeline import BoresightError
from boresight.pipeline.tasks.lists import refuse_lists


def counted(names):
    return Counter(names if isinstance(names, dict) else dict.fromkeys(names.split(), 20))


def judged(labels, predictions, declared=()):
    sides = Sides(counted(labels), [Answers("m", "predictions", counted(predictions))])
    return list(classes_meet({"dev": sides}, declared))


@pytest.mark.parametrize(
    ("labels", "predictions", "cause", "setting"),
    [
        ("cat dog fox", "0 1 2", "share no class", "class_names"),
        ("0 1 2", "LABEL_0 LABEL_1", "as 'LABEL_0' and '0'", "class_names"),
        ("07 10 11 12 13 14", "7 10 11 12 13 14", "as '7' and '07'", "class_names"),
        ("a b c d e not_spam", "a b c d e not-spam", "in two ways", "class_names"),
        ("a b c d e café", "a b c d e cafe", "as 'cafe' and 'café'", "class_names"),
        ("1 2 3 4 5 6 7 8", "0 1 2 3 4 5 6 7", "from different starts", "derive"),
        ("neg neutral pos", "negative neutral positive", "only some classes", "class_names"),
        ("cafÃ© eau", "café eau", "hold 'cafÃ©', which a wrong encoding makes of 'café'", "encoding"),
        ("猫 犬", "猫".encode().decode("cp1252") + " 犬", "wrong encoding", "encoding"),
        ("-1", "0 1", "Every label of dev is '-1'", "missing_labels"),
        ("-1 0 1 2", "0 1 2", "20 of the 80 labels", "missing_labels"),
        ("-100 0 1", "0 1", "'-100'", "missing_labels"),
        ("0 1 2 255", "0 1 2", "'255'", "missing_labels"),
        ("cat dog Unlabeled", "cat dog", "'Unlabeled'", "missing_labels"),
    ],
)
def test_classes_that_do_not_meet_fail_with_the_cause_and_the_setting(labels, predictions, cause, setting):
    [finding] = judged(labels, predictions)
    assert (finding.severity, finding.evidence_for) == ("fail", "inconclusive")
    assert cause in finding.message
    assert setting in finding.action


@pytest.mark.parametrize(
    ("labels", "predictions"),
    [
        ("cat dog fox", "cat"),
        ("cat dog", "cat dog new"),
        ({"cat": 50, "dog": 50, "rare": 6}, {"cat": 50, "dog": 50, "other": 6}),
        ("-1 1", "1"),
        ("-1", "1"),
        ("1", "0"),
        ("-1 0 1", "0 1"),
        ("-2 -1 0 1 2", "0 1 2"),
        ("-1 0 1 2", "-1 0 1 2"),
        ("3 17 999", "3 17"),
        ("e a b", "e é a b"),
        ("C C++ Go Java Lua Perl", "C C# Go Java Lua Perl"),
        ("猫 a b c d e", "犬 a b c d e"),
    ],
)
def test_sound_classes_raise_nothing(labels, predictions):
    assert judged(labels, predictions) == []


def test_listed_classes_are_never_in_doubt():
    assert judged("-1 0 1 2", "0 1 2", ["-1", "0", "1", "2"]) == []
    assert judged("a b", "c d", list("abcd")) == []
    assert judged("a b", "a abstain", ["a", "b", "abstain"]) == []


def test_unlabelled_production_is_held_against_the_other_labels():
    def production(predictions):
        dev = Sides(counted("cat dog"), [Answers("m", "predictions", counted("cat dog"))])
        logs = Sides(Counter(), [Answers("m", "predictions", counted(predictions))])
        return [finding.dataset for finding in classes_meet({"dev": dev, "production": logs}, ())]

    assert production("0 1") == ["production"]
    assert production("cat fox") == []


@pytest.mark.parametrize(
    "names",
    [
        ['["spam"]', '["spam", "abuse"]'],
        ["['spam']", "[]"],
        ["[0 1 0]", "[1 0 0]"],
        ["[1]", "[1, 2]"],
        ["{spam}", "{abuse}", "{spam,abuse}"],
        ["spam", "abuse", "spam; abuse"],
    ],
)
def test_lists_are_refused(names):
    with pytest.raises(BoresightError, match="Multi-label data"):
        refuse_lists("labels", Counter(names))


def test_names_that_only_resemble_lists_pass():
    for names in ([], ["[PAD]", "O"], ["[0, 10]", "(10, 20]"], ["Home, Garden", "Toys"], ["1", "5", "1,5"]):
        assert refuse_lists("labels", Counter(names)) is None


@pytest.mark.parametrize(
    ("scores", "flagged"),
    [
        ((0.5, 20, 0.99, 0.6), True),
        ((0.6, 20, 0.99, None), True),
        ((0.6, 20, 0.89, 0.9), False),
        ((0.1, 20, 0.9, 0.5), False),
    ],
)
def test_high_scores_are_a_confidence_unless_a_threshold_parts_them(scores, flagged):
    assert bool(list(meanings.score_is_confidence("dev", "m", "0", meanings.ScoreRange(*scores)))) == flagged


@pytest.mark.parametrize(
    ("labels", "flagged"),
    [
        ((50, -999, -999, 9), True),
        ((50, -1, -1, 50), True),
        ((50, -1, -1, 9), False),
        ((50, -999, -3, 9), False),
        ((50, 0, None, 0), False),
    ],
)
def test_a_negative_quantity_is_a_placeholder_only_as_a_lone_code(labels, flagged):
    assert bool(list(meanings.placeholder_quantities("dev", meanings.Quantities(*labels)))) == flagged

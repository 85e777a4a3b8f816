import pytest

import show_attend_tell as sat
from show_attend_tell import InputError, Vocabulary
from show_attend_tell.datasets.text.markers import without_markers
from tests.helpers import FIXTURES

SPECIAL = ["<NULL>", "<START>", "<END>", "<UNK>"]


def test_words_of_any_script_keep_their_letters():
    vocabulary = Vocabulary.build(
        ["¿Un NIN\u0303O «corre»?", "कुत्ता दौड़ता है।", "犬 が 走る。", "Don’t <END>"]
    )
    assert {"niño", "corre", "कुत्ता", "है", "走る", "n't"} <= set(vocabulary.words)
    assert vocabulary.encode("<END> <NULL>").count(2) == 1


@pytest.mark.parametrize(
    "marked",
    [
        "<start> a dog <end>",
        "<START>a dog<END> <NULL>",
        "<s> a dog </s>",
        "<sos> a dog <eos> <pad>",
        "<|startoftext|>a dog<|endoftext|>",
        "[CLS] a dog [SEP]",
        "startseq a dog endseq",
        "sos a dog eos",
    ],
)
def test_markers_are_not_words(marked):
    assert Vocabulary.build([marked]).words == (*SPECIAL, "a", "dog")
    assert sat.score({1: marked}, {1: [marked.replace("a dog", "two cats")]})["bleu_1"] < 1e-9


@pytest.mark.parametrize(
    "caption", ["start of the end", "a Canon EOS", "sos  in sand", "1 < 2 [x]"]
)
def test_words_that_resemble_markers_stay(caption):
    assert without_markers(caption) == caption


@pytest.mark.parametrize(
    ("caption", "words"),
    [
        ("两只dog在跑。", "两 只 dog 在 跑"),
        ("コーヒーを飲む", "コ ー ヒ ー を 飲 む"),
        ("สุนัขวิ่ง", "สุ นั ข วิ่ ง"),
        ("개가 달린다", "개가 달린다"),
        ("İki İnek", "iki inek"),
    ],
)
def test_scripts_without_spaces_are_cut_by_character(caption, words):
    vocabulary = Vocabulary.build([caption])
    assert vocabulary.decode(vocabulary.encode(caption)) == words.split()
    assert vocabulary.tokenize(vocabulary.join(words.split())) == words.split()


def test_characters_are_joined_again_and_a_tokenizer_s_words_are_not():
    assert Vocabulary.build(["两只狗在跑"]).join(["两", "只", "dog", "在", "跑"]) == "两只 dog 在跑"
    own = Vocabulary.build(["两只 小狗 在 奔跑"])
    assert own.tokenize("两只小狗在飞") == ["两只", "小狗", "在", "飞"]
    assert own.tokenize("两只 小狗在") == ["两只", "小狗在"]
    assert own.join(["小狗", "在"]) == "小狗 在"


def test_a_tokenizer_s_words_are_scored_whole():
    assert sat.score({1: "小狗 在 奔跑"}, {1: ["小猫 在 奔跑"]})["bleu_1"] == pytest.approx(2 / 3)
    assert sat.score({1: "小 狗 在 奔 跑"}, {1: ["小猫在奔跑"]})["bleu_1"] == pytest.approx(4 / 5)


def test_a_vocabulary_of_the_first_release_gets_words_that_it_knows():
    """That release kept the dot of İ, and took a whole clause without spaces for a word."""
    vocabulary = Vocabulary([*SPECIAL, "i\u0307ki", "ördek", "一只狗在跑", "它很快"])
    assert vocabulary.encode("İki ördek") == vocabulary.encode("iki ördek") == [1, 4, 5, 2]
    assert vocabulary.encode("一只狗在跑，它很快。") == [1, 6, 7, 2]


def test_the_original_s_vocabulary_is_read_without_running_code(tmp_path):
    vocabulary = Vocabulary.from_tf1_pickle(FIXTURES / "tf1_reference" / "word_to_idx.pkl")
    assert (len(vocabulary), vocabulary.words[3], vocabulary.unknown_id) == (23, "w3", None)
    (tmp_path / "bad.pkl").write_bytes(f"cos\nmkdir\n(V{tmp_path / 'ran'}\ntR.".encode())
    with pytest.raises(InputError, match=r"bad\.pkl.*asks to run os\.mkdir"):
        Vocabulary.from_tf1_pickle(tmp_path / "bad.pkl")
    assert not (tmp_path / "ran").exists()

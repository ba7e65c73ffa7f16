import pytest

from nightdesk.documents.ranking import rank
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.language.terms import language_of, question_terms, terms


def passage(text):
    return Passage(locator=Locator(kind="file", source="a.md", content_hash=""), text=text)


@pytest.mark.parametrize(
    ("question", "answer", "only_function_words"),
    [
        ("Wann werden die Rechnungen verschickt?", "Jede Rechnung geht am Montag raus.", "Die Türen werden zu sein."),
        ("Quels sont les horaires des bureaux ?", "Le bureau ouvre à neuf heures.", "Les prix sont ceux des autres."),
        ("¿Cuándo llegan las facturas?", "La factura llega el lunes.", "Las puertas, cuando hay sol."),
        ("Quando arrivano le fatture?", "La fattura arriva lunedì.", "Quando le porte sono chiuse."),
        ("Wanneer komen de pakketten?", "Het pakket is er maandag.", "Wanneer de deur dicht is."),
        ("När skickas fakturorna?", "En faktura går ut på måndag.", "När det är mörkt."),
        ("Kiedy są wysyłane faktury?", "Faktura idzie w poniedziałek.", "Kiedy są otwarte drzwi."),
        ("Когда приходят посылки?", "Посылку привозят в среду.", "Когда это было."),
        ("Πότε φτάνουν τα δέματα;", "Το δέμα φτάνει τη Δευτέρα.", "Τα παιδιά, πότε πότε."),
        ("请问会议室一般需要怎么预约？", "预约会议室请填写表格。", "请问一般需要带什么？"),
        ("猫为什么会掉毛？", "猫在春天换毛。", "为什么会下雨？"),
        ("会議室はどうやって予約すればいいですか", "会議室の予約は前日までです。", "どうやって行けばいいですか"),
        ("회의실은 어떻게 예약하나요?", "회의실을 쓰려면 예약이 필요합니다.", "점심은 어떻게 하나요?"),
    ],
)
def test_a_question_matches_by_its_content_words_in_any_form(question, answer, only_function_words):
    assert [found.text for found in rank(question, [passage(only_function_words), passage(answer)])] == [answer]


def test_bare_keywords_are_stemmed_in_the_language_of_the_passages():
    assert rank("Rechnungen", [passage("Die Rechnung wird am Montag mit der Post verschickt.")])


@pytest.mark.parametrize(
    "question", ["MIT license die cast", "Is a van in LA on time?", "de facto standard", "What is El Niño?", "os pipe"]
)
def test_english_with_a_foreign_looking_word_is_english(question):
    assert language_of(question) == "english"


def test_a_question_of_function_words_alone_still_has_terms_in_chinese():
    assert set(question_terms("需要")) & set(terms("我们需要时间"))


def test_case_accents_and_their_composition_make_no_difference():
    assert terms("CAFÉ Straße ﬁn") == terms("cafe\u0301 strasse fin")

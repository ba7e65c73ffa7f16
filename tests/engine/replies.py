"""Short ways to script a model's replies."""

from tests.support import model as usual


def script(model, **by_step):
    """Answer each named step with its function of the call, and the others as usual."""
    model.override = lambda call: by_step[call.step](call) if call.step in by_step else None


def id_with(call, tag, words):
    return next(id for id, text in call.tagged(tag).items() if words in text)


def finding(claim, passage, quote):
    return {"claim": claim, "quotes": [{"passage": passage, "quote": quote}]}


def gathered(*findings):
    return {"findings": list(findings), "summary": "Done.", "answered": True, "missing": []}


def section(heading, *blocks):
    return {"heading": heading, "blocks": list(blocks)}


def report(*blocks, **more):
    return {"sections": [section("", *blocks)], **more}


def markdown(text, **more):
    return {"report": text, **more}


def after_reading(path, text):
    """A lead who reads a file and then writes the text, in which `{id}` is the first evidence."""

    def write(call):
        if call.turn == 1:
            return usual.use_tools(("read_lines", {"path": path}))
        return markdown(text.format(id=first_id(call)))

    return write


def first_id(call):
    return next(iter(call.tagged("evidence")))


def rejecting(*words):
    return lambda call: usual.judge(call, lambda text: any(word in text for word in words))


def last_call(model, step):
    return [call for call in model.calls if call.step == step][-1]


def number_of(call, words):
    return next(number for number, text in usual.statements(call, "claim|kept").items() if words in text)

"""Writes scripted sections and blocks out as the Markdown, with marks, that the lead is asked for."""


def as_manuscript(reply):
    parts = []
    for section in reply["sections"]:
        if section["heading"]:
            parts.append(f"\n\n## {section['heading']}")
        blocks = section["blocks"]
        parts += [_block(block, before) for block, before in zip(blocks, [{"kind": ""}, *blocks], strict=False)]
    rest = {key: value for key, value in reply.items() if key != "sections"}
    return {"report": "".join(parts).strip(), **rest}


def _block(block, before):
    text = _marked(block)
    match block["kind"]:
        case "more":
            return f" {text}"
        case "bullet":
            return f"\n\n- {text}"
        case "step":
            return f"\n\n1. {text}"
        case "heading":
            return f"\n\n### {text}"
        case "columns":
            return _header(text)
        case "row":
            has_header = before["kind"] in ("columns", "row")
            return ("" if has_header else _header(" | " * text.count("|"))) + f"\n| {text} |"
        case "edge":
            return f"\n\n```diagram\n{text}\n```"
        case "sketch":
            return f"\n\n```{block.get('language', '')}\n{block['text']}\n```"
    return f"\n\n{text}"


def _header(text):
    return f"\n\n| {text} |\n|" + " --- |" * (text.count("|") + 1)


def _marked(block):
    basis = [*["excerpt"] * (block["kind"] == "excerpt"), *["inference"] * block.get("inference", False)]
    basis += block["cites"]
    marks = [f" [calc {each['expression']} = {each['result']}]" for each in block.get("calculations", ())]
    marks += [f" [assume {each}]" for each in block.get("assumptions", ())]
    marks += [f" [{', '.join(basis)}]"] if basis else []
    words = block["text"].removesuffix(".")
    return words + "".join(marks) + block["text"][len(words) :]

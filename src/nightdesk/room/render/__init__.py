"""Reports, quotes, code and diagrams as HTML. Text from models and sources is only ever escaped."""

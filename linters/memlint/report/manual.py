from memlint.report.text import rule_list, rule_page, rules_document  # OLD NAME

__all__ = ["rule_list", "rule_page", "rules_document"]

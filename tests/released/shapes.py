"""Describes output in brief: JSON by its field names, and a digest by its news."""

CHANGES = ("new", "again", "reenabled", "skipped_in_source")
OTHER_NEWS = (
    "platform_changes",
    "skips_added",
    "skips_found",
    "skips_removed",
    "became_ready",
    "began_failing",
    "became_broken",
    "candidates",
    "relapses",
    "findings",
)


def fields_of(value, path=""):
    """The keys of each object in a JSON value, by the object's path, such as `.jobs.new[]`."""
    fields = {}
    if isinstance(value, dict):
        fields[path or "."] = set(value)
        children = [(f"{path}.{key}", child) for key, child in value.items()]
    elif isinstance(value, list):
        children = [(f"{path}[]", child) for child in value]
    else:
        children = []
    for child_path, child in children:
        for nested_path, keys in fields_of(child, child_path).items():
            fields.setdefault(nested_path, set()).update(keys)
    return fields


def missing_fields(released, value):
    """The released fields that the value lacks. `released` maps a path to names between spaces."""
    present = fields_of(value)
    missing = []
    for path, names in released.items():
        for name in names.split():
            if name not in present.get(path, ()):
                missing.append(f"{path} {name}")
    return missing


def news_in(facts):
    """Every row of a digest that claims a change, as its section and what it is about."""
    news = []
    for section in CHANGES + OTHER_NEWS:
        for row in facts[section]:
            news.append((section, row.get("name") or f"#{row['issue']} {row['code']}"))
    for section in CHANGES:
        for row in facts["jobs"][section]:
            news.append((f"jobs.{section}", row["name"]))
    return news

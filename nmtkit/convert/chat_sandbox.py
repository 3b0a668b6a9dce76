"""Renders a chat template, which is a stranger's program, for the JSON on stdin.

Jinja's sandbox keeps it from files and from Python. A process of its own bounds its time and memory.
"""

import json
import sys

import jinja2.sandbox


def refuse(message: str) -> None:
    raise jinja2.TemplateError(message)


if __name__ == "__main__":
    source, calls, longest, seconds, memory = json.load(sys.stdin)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        if sys.platform == "linux":  # macOS refuses this limit
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    environment = jinja2.sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    try:
        template = environment.from_string(source, {"raise_exception": refuse})
        texts = [template.render(variables) for variables in calls]
        if max(map(len, texts)) > longest:
            refuse(f"it writes more than {longest:,} characters")
        json.dump(texts, sys.stdout)
    except Exception as error:  # it can raise whatever Python's operators do
        json.dump(f"{type(error).__name__}: {error}"[:200], sys.stdout)

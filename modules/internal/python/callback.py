"""An Ansible callback that hands one task's result back, and gives the task its role's folders."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from ansible.parsing.ajson import AnsibleJSONEncoder
from ansible.playbook.task import Task
from ansible.plugins.callback import CallbackBase

SCRATCH = Path(__file__).parent
SEARCH_PATH = os.environ.pop("PLAYBOOK_OPERATOR_SEARCH_PATH").split(os.pathsep)

# An ad-hoc task belongs to no role, so an action plugin would not find the role's files.
Task.get_search_path = lambda _: list(SEARCH_PATH)


def record(result: Any, **outcome: bool) -> None:
    fields = {key: value for key, value in result._result.items() if not key.startswith("_ansible_") and key != "invocation"}
    (SCRATCH / "result.json").write_text(json.dumps({**fields, **outcome}, cls=AnsibleJSONEncoder))


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"

    def v2_playbook_on_task_start(self, task: Task, is_conditional: bool) -> None:
        if "through_operator" in sys.argv:  # another host does not inherit this process's environment
            task.environment = ["{{ task_environment }}"]

    def v2_runner_on_ok(self, result: Any) -> None:
        record(result)

    def v2_runner_on_skipped(self, result: Any) -> None:
        record(result, skipped=True)

    def v2_runner_on_failed(self, result: Any, **_: Any) -> None:
        record(result, failed=True)

    v2_runner_on_unreachable = v2_runner_on_failed

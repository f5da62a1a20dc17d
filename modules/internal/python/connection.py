"""An Ansible connection that has the operator run its commands, over the socket beside this file."""

import base64
import json
import shlex
import socket
from pathlib import Path
from typing import Any, Optional, Tuple

from ansible.errors import AnsibleConnectionFailure, AnsibleError, AnsibleFileNotFound
from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
name: through_operator
short_description: Runs commands through playbook-operator
description: Runs commands through playbook-operator.
author: playbook-operator
"""

SOCKET = Path(__file__).parent.parent / "socket"


class Connection(ConnectionBase):
    transport = "through_operator"
    has_pipelining = True

    def _connect(self) -> "Connection":
        self._connected = True
        return self

    def close(self) -> None:
        self._connected = False

    def exec_command(self, cmd: str, in_data: Optional[bytes] = None, sudoable: Any = True) -> Tuple[int, bytes, bytes]:
        with socket.socket(socket.AF_UNIX) as link:
            link.connect(str(SOCKET))
            link.sendall(json.dumps({"Line": cmd, "Stdin": base64.b64encode(in_data or b"").decode()}).encode())
            answer = json.load(link.makefile("rb"))
        if answer["Failed"]:
            raise AnsibleConnectionFailure("the command did not run")
        return answer["Code"], base64.b64decode(answer["Stdout"] or ""), base64.b64decode(answer["Stderr"] or "")

    def put_file(self, in_path: str, out_path: str) -> None:
        if not Path(in_path).exists():
            raise AnsibleFileNotFound(f"file or module does not exist: {in_path}")
        self._transfer(f"cat > {shlex.quote(out_path)}", Path(in_path).read_bytes())

    def fetch_file(self, in_path: str, out_path: str) -> None:
        Path(out_path).write_bytes(self._transfer(f"cat < {shlex.quote(in_path)}", None))

    def _transfer(self, line: str, data: Optional[bytes]) -> bytes:
        code, output, complaint = self.exec_command(line, data)
        if code != 0:
            raise AnsibleError(f"failed to transfer file: {complaint.decode(errors='replace')}")
        return output

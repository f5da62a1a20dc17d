{from_all: playbook}

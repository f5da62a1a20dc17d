version: "2"

run:
  timeout: 20m
  build-tags: [ansible, image, long]

linters:
  default: none
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errcheck
    - errorlint
    - gocritic
    - govet
    - ineffassign
    - misspell
    - nolintlint
    - revive
    - staticcheck
    - unconvert
    - unused
  settings:
    gocritic:
      disabled-checks:
        - argOrder # strings.Contains("abc", letter) is how a parser asks for a set
        - ifElseChain # a switch cannot hold a declaration in each case
    misspell:
      ignore-rules: [wehn, lenght] # what the tests of near names misspell
    # Imports point the way that data goes: controller, reconcile, engine, module, kube.
    depguard:
      rules:
        modules-stay-outside-the-runtime:
          files: ["**/modules/**", "!$test"]
          deny:
            - pkg: github.com/playbook-operator/playbook-operator/runtime/internal
              desc: modules use runtime/plugin, runtime/value and the top-level internal packages
            - pkg: github.com/playbook-operator/playbook-operator/runtime/project
              desc: modules use runtime/plugin, runtime/value and the top-level internal packages
        the-runtime-knows-no-module:
          files: ["**/runtime/**", "**/internal/{value,hosting,binding,redact,limit,vault}/**", "!$test"]
          deny:
            - pkg: github.com/playbook-operator/playbook-operator/modules
              desc: the runtime reaches modules through a plugin.Registry
        the-language-knows-no-kubernetes:
          files:
            - "**/runtime/{value,plugin}/**"
            - "**/internal/{value,hosting,binding,redact,limit,vault}/**"
            - "**/runtime/internal/{jinja,templar,playbook,engine}/**"
            - "**/modules/internal/{builtin,filters,lookups}/**"
            - "!$test"
          deny:
            - pkg: k8s.io
              desc: Kubernetes is reached through plugin.Cluster
            - pkg: sigs.k8s.io
              desc: Kubernetes is reached through plugin.Cluster
            - pkg: github.com/playbook-operator/playbook-operator/runtime/internal/kube
              desc: Kubernetes is reached through plugin.Cluster
        jinja-knows-no-ansible:
          files: ["**/runtime/internal/jinja/**", "!$test"]
          deny:
            - pkg: github.com/playbook-operator/playbook-operator/runtime/plugin
              desc: templar adds Ansible to Jinja
            - pkg: github.com/playbook-operator/playbook-operator/internal/hosting
              desc: templar adds Ansible to Jinja
        only-values-open-values:
          files: ["$all", "!**/runtime/value/**", "!**/internal/value/**"]
          deny:
            - pkg: github.com/playbook-operator/playbook-operator/internal/value/layout
              desc: use the methods of package value, or packages deep and taint
        kube-runs-no-playbook:
          files: ["**/runtime/internal/kube/**", "!$test"]
          deny:
            - pkg: github.com/playbook-operator/playbook-operator/runtime/internal/engine
              desc: kube is called by modules, and calls nothing above itself
            - pkg: github.com/playbook-operator/playbook-operator/runtime/internal/playbook
              desc: kube is called by modules, and calls nothing above itself
            - pkg: github.com/playbook-operator/playbook-operator/runtime/internal/reconcile
              desc: kube is called by modules, and calls nothing above itself
        the-controller-knows-no-playbook:
          files: ["**/runtime/internal/controller/**", "!$test"]
          deny:
            - pkg: github.com/playbook-operator/playbook-operator/runtime/internal/engine
              desc: the controller asks package reconcile for a run, and reads its Result
            - pkg: github.com/playbook-operator/playbook-operator/runtime/internal/playbook
              desc: the controller asks package reconcile for a run, and reads its Result
        only-the-controller-schedules:
          files: ["**/runtime/internal/{reconcile,kube,preview,admission,runlog}/**", "!$test"]
          deny:
            - pkg: github.com/playbook-operator/playbook-operator/runtime/internal/controller
              desc: queues and timers call a run, never the other way round
            - pkg: k8s.io/client-go/util/workqueue
              desc: queues and timers belong to package controller

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

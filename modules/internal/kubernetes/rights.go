package kubernetes

import "github.com/playbook-operator/playbook-operator/runtime/plugin"

// These are the modules' plugin.Module.Rights. They mirror the requests that each makes.

func k8sRights(plan plugin.Plan) {
	for _, target := range plan.Targets("resource_definition", "src", "template") {
		allowState(plan, target)
		if kind := target.Kind; kind.Group == "project.openshift.io" && kind.Kind == "Project" && mayCreate(plan) {
			plan.Target(kind.APIVersion(), "ProjectRequest").Allow("create")
		}
	}
}

func serviceRights(plan plugin.Plan) { allowState(plan, plan.Target("v1", "Service")) }

// allowState grants what it takes to bring a target to the task's state.
func allowState(plan plugin.Plan, target plugin.Target) {
	allowWait(plan, target)
	if plan.MayBe("state", "absent") {
		allowRead(target)
		target.Allow("delete")
	}
	if mayChange := plan.MayBe("state", "present") || plan.MayBe("state", "patched"); mayChange && target.Named {
		target.Allow("get")
		if plan.MayBe("force", true) && plan.MayBe("apply", false) {
			target.Allow("update")
		}
		if plan.MayBe("force", false) || plan.MayBe("apply", true) {
			target.Allow("patch")
		}
	}
	if mayCreate(plan) {
		target.Allow("create")
	}
}

func mayCreate(plan plugin.Plan) bool {
	return plan.MayBe("state", "present") || plan.MayBe("state", "patched") && plan.MayBe("apply", true)
}

func allowRead(target plugin.Target) {
	if target.Named {
		target.Allow("get")
	}
	if target.Unnamed {
		target.Allow("list")
	}
}

// allowWait lets a wait wake on events, where it would otherwise poll.
func allowWait(plan plugin.Plan, target plugin.Target) {
	if plan.MayBe("wait", true) {
		target.Allow("get", "watch")
	}
}

func infoRights(plan plugin.Plan) {
	for _, target := range plan.Targets() {
		allowRead(target)
		allowWait(plan, target)
		target.Observe()
	}
}

func lookupRights(plan plugin.Plan) {
	if plan.MayBe("cluster_info", "version") || plan.MayBe("cluster_info", "api_groups") {
		return
	}
	for _, target := range plan.Targets("resource_definition") {
		allowRead(target)
		target.Observe()
	}
}

func scaleRights(plan plugin.Plan) {
	for _, target := range plan.Targets("resource_definition", "src") {
		allowRead(target)
		if target.Kind.Kind == "Job" {
			target.Allow("get", "patch")
		} else {
			target.Allow("get", "patch scale")
			allowWait(plan, target)
		}
	}
}

func jsonPatchRights(plan plugin.Plan) {
	for _, target := range plan.Targets() {
		target.Allow("get", "patch")
		allowWait(plan, target)
	}
}

// execRights has a get for the WebSocket, which newer servers authorise as a create too.
func execRights(plan plugin.Plan) { plan.Target("v1", "Pod").Allow("get", "get exec", "create exec") }

func logRights(plan plugin.Plan) {
	pod := plan.Target("v1", "Pod")
	pod.Allow("get log")
	if plan.MayBe("all_containers", true) {
		pod.Allow("get")
	}
	for _, target := range plan.Targets() {
		isWorkload := target.Kind.Kind != "Pod"
		if isWorkload {
			target.Allow("get")
		}
		if isWorkload || target.Unnamed {
			pod.Allow("list")
		}
	}
}

func taintRights(plan plugin.Plan) { plan.Target("v1", "Node").Allow("get", "patch") }

func drainRights(plan plugin.Plan) {
	plan.Target("v1", "Node").Allow("get", "patch")
	if !plan.MayBe("state", "drain") {
		return
	}
	pod := plan.Target("v1", "Pod")
	pod.Allow("list")
	if plan.MayBe("delete_options.disable_eviction", false) {
		pod.Allow("create eviction")
	}
	if plan.MayBe("delete_options.disable_eviction", true) {
		pod.Allow("delete")
	}
}

func rollbackRights(plan plugin.Plan) {
	for _, target := range plan.Targets() {
		allowRead(target)
		target.Allow("get", "patch")
		if history := historyKinds[target.Kind.Kind]; history != "" {
			plan.Target("apps/v1", history).Allow("list")
		}
	}
}

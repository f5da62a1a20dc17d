package engine_test

import (
	"fmt"
	"testing"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// BenchmarkScaling reports the time for each item, which is level where growth is linear.
func BenchmarkScaling(b *testing.B) {
	for _, shape := range [][2]string{
		{"loop", `{debug: {msg: "{{ item.name }}:{{ item.port }}"}, register: all`},
		{"list", `{set_fact: {all: "{{ all | default([]) + [{'name': item.name | upper}] }}"}`},
		{"dict", `{set_fact: {all: "{{ all | default({}) | combine({item.name: item.port}) }}"}`},
	} {
		for _, size := range []int{200, 2000} {
			b.Run(fmt.Sprint(shape[0], "/", size), func(b *testing.B) {
				services := value.NewList()
				for i := range size {
					services.Append(value.MapOf("name", fmt.Sprint("service-", i), "port", i))
				}
				e, book := newFixture(b).tasks("- " + shape[1] + `, loop: "{{ services }}"}`).load()
				for b.Loop() {
					if outcome := e.Run(b.Context(), book, asOperator(value.MapOf("services", services))); len(outcome.Failures) > 0 {
						b.Fatal(outcome.Failures)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/item")
			})
		}
	}
}

package value_test

import (
	"fmt"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func ExampleMap() {
	pod := value.MapOf(
		"metadata", value.MapOf("name", "web"),
		"spec", value.MapOf("priority", 10),
	)
	fmt.Println(pod.String("metadata", "name"), pod.Int("spec", "priority"))
	fmt.Println(pod.Dig("status", "phase") == nil)
	// Output:
	// web 10
	// true
}

// A map that a plugin was given may be shared with other runs. With leaves it as it is.
func ExampleMap_With() {
	given := value.MapOf("metadata", value.MapOf("name", "web"))
	labelled := given.With("blue", "metadata", "labels", "colour")
	fmt.Println(value.Repr(given))
	fmt.Println(value.Repr(labelled))
	// Output:
	// {'metadata': {'name': 'web'}}
	// {'metadata': {'name': 'web', 'labels': {'colour': 'blue'}}}
}

func ExampleMap_All() {
	for key, item := range value.MapOf("zebra", 1, "ant", 2).All() {
		fmt.Println(value.Str(key), item)
	}
	// Output:
	// zebra 1
	// ant 2
}

func ExampleRepr() {
	fmt.Println(value.Repr(value.NewList(nil, true, 1.0, "it's", value.NewTuple(1))))
	// Output: [None, True, 1.0, "it's", (1,)]
}

func ExampleEqual() {
	fmt.Println(value.Equal(1, 1.0), value.Equal("1", 1))
	fmt.Println(value.Equal(value.MapOf("a", 1, "b", 2), value.MapOf("b", 2, "a", 1)))
	// Output:
	// true false
	// true
}

package conformance_test

// knownDifferences lists, for each version, the cases whose recorded answer we do
// not give. docs/compatibility.md has each kind.
var knownDifferences = map[string][]string{
	// The record is from 2.17, which refuses separators. 2.18 drops them, as 2.20 does.
	"2.18": {"filter/to_nice_json/7"},
	"2.20": {
		// jmespath refuses the types that Ansible gives to values from YAML, but not the same values from elsewhere.
		"filter/json_query/44", "filter/json_query/45", "filter/json_query/46",
		// Jinja compiles an infinite literal to a name that Python lacks.
		"syntax/numbers",
		// These show which lazy containers are one object.
		"methods/dict-popitem", "typing/no-anchors-after-conversion",
	},
}

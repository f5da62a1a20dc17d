package conformance_test

// knownDifferences lists, for each version, the cases whose recorded answer we do
// not give. docs/compatibility.md has each kind.
var knownDifferences = map[string][]string{
	"2.20": {
		// Python code that does not know Ansible's lazy and tagged types fails on them.
		"filter/json_query/44", "filter/json_query/45", "filter/json_query/46", "filter/groupby/3", "methods/translate", "syntax/numbers",
		// Those types have a get() of their own, and are copied or printed at other moments.
		"methods/dict-get-named", "methods/dict-popitem", "methods/dict-copy-is-shallow", "test/sameas/5", "typing/no-anchors-after-conversion",
	},
}

package testsuite

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"strings"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr,omitempty"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	File    string       `xml:"file,attr"`
	Time    string       `xml:"time,attr"`
	Failure *junitReason `xml:"failure"`
	Skipped *junitReason `xml:"skipped"`
}

type junitReason struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the results as the XML that CI systems read.
func (s *Suite) JUnit() ([]byte, error) {
	suite, total := junitSuite{Name: "playbook-operator", Tests: len(s.Results)}, 0.0
	for _, result := range s.Results {
		c := junitCase{Name: result.Name, Class: result.File, File: result.File, Time: fmt.Sprintf("%.3f", result.Duration.Seconds())}
		if result.Failure != "" {
			plain := regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(result.Failure, "")
			first, _, _ := strings.Cut(plain, "\n")
			c.Failure = &junitReason{Message: strings.TrimSuffix(first, ":"), Text: plain}
			suite.Failures++
		} else if result.Skipped != "" {
			c.Skipped = &junitReason{Message: result.Skipped}
			suite.Skipped++
		}
		suite.Cases, total = append(suite.Cases, c), total+result.Duration.Seconds()
	}
	suite.Time = fmt.Sprintf("%.3f", total)
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	return []byte(xml.Header + string(text) + "\n"), err
}

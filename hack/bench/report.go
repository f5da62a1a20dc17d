package main

import (
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// round shows a figure with the digits that a measurement can bear.
func round(v float64) string {
	switch {
	case v >= 20 || v == 0:
		return strconv.FormatFloat(v, 'f', 0, 64)
	case v >= 2:
		return strconv.FormatFloat(v, 'f', 1, 64)
	}
	return strconv.FormatFloat(v, 'f', 2, 64)
}

// table lays the figures out as Markdown, with the first contestant's over the second's.
func table(contestants []*contestant) string {
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 1, ' ', 0)
	line := func(first, last string, cell func(*contestant) string) {
		cells := []string{first}
		for _, c := range contestants {
			cells = append(cells, cell(c))
		}
		_, _ = fmt.Fprintln(columns, "| "+strings.Join(append(cells, last), "\t| ")+"\t|") // to memory
	}
	line("", "First / second", func(c *contestant) string { return c.name })
	line("---", "--:", func(*contestant) string { return "--:" })
	for _, row := range rows {
		line(row, ratio(contestants, row), func(c *contestant) string {
			if v, ok := c.figure(row); ok {
				return round(v)
			}
			return ""
		})
	}
	_ = columns.Flush()
	return out.String()
}

// ratio gives the median and the range of the first contestant's figure over the second's.
// It divides within each trial, because a machine's speed drifts from one to the next.
func ratio(contestants []*contestant, row string) string {
	if len(contestants) < 2 {
		return ""
	}
	var ratios []float64
	for i, yardstick := range contestants[1].trials {
		if yardstick[row] < 0.1 {
			return ""
		}
		ratios = append(ratios, contestants[0].trials[i][row]/yardstick[row])
	}
	return fmt.Sprintf("%.2f (%.2f to %.2f)", median(ratios), slices.Min(ratios), slices.Max(ratios))
}

// drawChart draws one panel of bars for each headline figure, on a linear scale.
func drawChart(contestants []*contestant) string {
	const labelWidth, panelWidth, barWidth, rowHeight, top = 140, 240, 170, 26, 44
	panels := []string{rate, cpuPerResource, peakMemory}
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#24292f">`+"\n",
		labelWidth+len(panels)*panelWidth, top+len(contestants)*rowHeight+10)
	out.WriteString(`<rect width="100%" height="100%" rx="6" fill="#fff"/>` + "\n")
	for i, c := range contestants {
		fmt.Fprintf(&out, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", labelWidth-12, top+i*rowHeight+14, html.EscapeString(c.name))
	}
	for p, row := range panels {
		left, longest := labelWidth+p*panelWidth, 0.0
		fmt.Fprintf(&out, `<text x="%d" y="26" font-weight="bold">%s</text>`+"\n", left, row)
		for _, c := range contestants {
			v, _ := c.figure(row)
			longest = max(longest, v)
		}
		for i, c := range contestants {
			v, _ := c.figure(row)
			width, y, colour := max(int(v/longest*barWidth), 2), top+i*rowHeight, "#afb8c1"
			if i == 0 {
				colour = "#0969da"
			}
			fmt.Fprintf(&out, `<rect x="%d" y="%d" width="%d" height="18" fill="%s"/><text x="%d" y="%d">%s</text>`+"\n", left, y, width, colour, left+width+6, y+14, round(v))
		}
	}
	return out.String() + "</svg>\n"
}

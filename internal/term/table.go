package term

import (
	"bufio"
	"io"
	"slices"
	"strings"
)

// Table lines up rows of cells. A cell is one safe line, and may be coloured.
// A heading is simply the first row. The zero Table is ready to use.
type Table struct {
	// Right lists the columns, from 0, that are aligned to the right.
	Right []int
	// MaxWidth, if positive, is the width to which the last column is cut,
	// though never to less than minLastColumn.
	MaxWidth int

	rows   [][]string
	widths []int
}

const (
	columnGap     = "  "
	minLastColumn = 20
)

// Row adds a row. Rows may differ in length.
func (t *Table) Row(cells ...string) {
	t.rows = append(t.rows, slices.Clone(cells))
	for i, cell := range cells {
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		t.widths[i] = max(t.widths[i], Width(cell))
	}
}

// Print writes the table. A column whose cells are all empty takes no room.
func (t *Table) Print(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, row := range t.rows {
		if _, err := out.WriteString(t.line(row) + "\n"); err != nil {
			return err
		}
	}
	return out.Flush()
}

func (t *Table) line(row []string) string {
	var b strings.Builder
	used := 0
	for i, cell := range row {
		width := t.widths[i]
		if width == 0 {
			continue
		}
		if i == len(t.widths)-1 && t.MaxWidth > 0 {
			width = min(width, max(t.MaxWidth-used, minLastColumn))
			cell = truncate(cell, width)
		}
		padding := strings.Repeat(" ", width-Width(cell))
		if slices.Contains(t.Right, i) {
			b.WriteString(padding + cell + columnGap)
		} else {
			b.WriteString(cell + padding + columnGap)
		}
		used += width + len(columnGap)
	}
	return strings.TrimRight(b.String(), " ")
}

package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// account adds to the totals, and stops a scan past its limits.
func (s *scanner) account(c census) error {
	s.meter.add(int(c.files))
	files, folders, bytes := s.files.Add(c.files), s.folders.Add(c.folders)-1, s.bytes.Add(c.bytes)
	if max(files, folders) > int64(s.limits.MaxFiles) || bytes > s.limits.MaxTotalSize {
		return ErrTooLarge
	}
	return nil
}

// explain adds to [ErrTooLarge] the folders to blame, among those seen so far.
func (s *scanner) explain(err error, root *folder) error {
	if !errors.Is(err, ErrTooLarge) {
		return err
	}
	limit, weigh := int64(s.limits.MaxFiles), func(f *folder) int64 { return f.own.files }
	format := func(n int64) string { return humanize.Comma(n) + " files" }
	switch {
	case s.bytes.Load() > s.limits.MaxTotalSize:
		limit, weigh = s.limits.MaxTotalSize, func(f *folder) int64 { return f.own.bytes }
		format = func(n int64) string { return humanize.IBytes(uint64(n)) }
	case s.files.Load() <= limit:
		weigh = func(*folder) int64 { return 1 }
		format = func(n int64) string { return humanize.Comma(n) + " folders" }
	}
	var names []string
	for _, c := range heaviest(root, weigh) {
		names = append(names, fmt.Sprintf("%q (at least %s)", cmp.Or(c.path, ".")+"/", format(c.weight)))
	}
	return fmt.Errorf("workspace %s is %w: it holds more than %s, most in %s: list what you do not need in %s, or raise the limit",
		s.Root, ErrTooLarge, format(limit), strings.Join(names, ", "), sessgitignoreName)
}

type culprit struct {
	*folder
	weight int64
}

// heaviest returns the few folders that weigh most. It goes down for as long as
// one subfolder has nearly all the weight.
func heaviest(f *folder, weigh func(*folder) int64) []culprit {
	total := weigh(f)
	list := []culprit{{f, total}}
	for _, child := range f.children {
		c := culprit{folder: child}
		for _, sub := range child.flatten(nil) {
			c.weight += weigh(sub)
		}
		list, total = append(list, c), total+c.weight
	}
	slices.SortStableFunc(list, func(a, b culprit) int { return cmp.Compare(b.weight, a.weight) })
	if top := list[0]; top.folder != f && top.weight*10 > total*9 {
		return heaviest(top.folder, weigh)
	}
	end := 1
	for end < min(len(list), 3) && list[end].weight*10 >= total {
		end++
	}
	if f.parent != nil && list[0].weight*10 < total {
		return []culprit{{f, total}}
	}
	return list[:end]
}

package compare

import "slices"

type move uint8

const (
	both move = iota
	onlyBase
	onlyOther
)

// align pairs steps of the same name, in order, as many as it can. Among equal
// choices it takes the pairs whose parameters agree too.
func align(base, other []*Step) []Row {
	const nameScore = 2 * maxSteps
	width := len(other) + 1
	moves := make([]move, (len(base)+1)*width)
	// scores[j] is the best for base[i:] and other[j:], and below is that for base[i+1:].
	scores, below := make([]int, width), make([]int, width)
	for i, step := range slices.Backward(base) {
		scores, below = below, scores
		for j, candidate := range slices.Backward(other) {
			best, choice := below[j], onlyBase
			if scores[j+1] > best {
				best, choice = scores[j+1], onlyOther
			}
			if step.Name == candidate.Name {
				paired := below[j+1] + nameScore
				if step.spelled == candidate.spelled {
					paired++
				}
				if paired >= best {
					best, choice = paired, both
				}
			}
			scores[j], moves[i*width+j] = best, choice
		}
	}
	rows := []Row{}
	for i, j := 0, 0; i < len(base) || j < len(other); {
		var row Row
		choice := moves[i*width+j]
		if i < len(base) && (j == len(other) || choice != onlyOther) {
			row.Base = base[i]
		}
		if j < len(other) && (i == len(base) || choice != onlyBase) {
			row.Other = other[j]
			j++
		}
		if row.Base != nil {
			i++
		}
		rows = append(rows, row)
	}
	return rows
}

// joinMoved pairs a step that is missing in one place with its like in another.
// The pair stands where the base trial has it.
func joinMoved(rows []Row) []Row {
	type likeness struct{ name, parameters string }
	extra := make(map[likeness][]int)
	for i, row := range rows {
		if row.Base == nil {
			key := likeness{row.Other.Name, row.Other.spelled}
			extra[key] = append(extra[key], i)
		}
	}
	for i, row := range rows {
		if row.Base == nil || row.Other != nil {
			continue
		}
		key := likeness{row.Base.Name, row.Base.spelled}
		if places := extra[key]; len(places) > 0 {
			rows[i].Other, rows[i].moved = rows[places[0]].Other, true
			rows[places[0]].Other, extra[key] = nil, places[1:]
		}
	}
	return slices.DeleteFunc(rows, func(row Row) bool { return row.Base == nil && row.Other == nil })
}

package linkfile

// Objects reads links one at a time, as an API gives them.
type Objects struct {
	rows *jsonRows
	read []Row
}

// NewObjects returns a reader that tells note what it finds of the links as a whole.
func NewObjects(note func(string)) *Objects {
	o := &Objects{}
	r := &reading{Options: Options{Note: note}, noted: map[string]bool{}}
	r.rows = basePath{decided: true, note: r.noteOnce, visit: func(row Row) error {
		if row.doubtfulPassword != "" && row.Problem == nil && !isNo(row.doubtfulPassword) {
			row.Problem = errHadPassword
		}
		o.read = append(o.read, row)
		return nil
	}}
	o.rows = newJSONRows(r)
	return o
}

// Row reads a JSON object with one slug. number stands in for its line.
func (o *Objects) Row(number int, text []byte) Row {
	values, problem := o.rows.parse(text)
	if problem != nil {
		return Row{Line: number, Problem: problem}
	}
	o.read = o.read[:0]
	_ = o.rows.links(number, values) // only visit could fail
	return o.read[0]
}

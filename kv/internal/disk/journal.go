package disk

import (
	"encoding/binary"
	"errors"
)

// A batch touches about as many partitions as it has writes, and a key for each
// one's summary would double its cost. So it writes one page, into a ring of slots,
// with the summaries that it changed and those that belong to that slot. Every
// summary is therefore written again before its last copy is overwritten.
//
// A page is its number, then for each summary its partition and four numbers.
const journalSlots = 1024

var errDamagedJournal = errors.New("damaged partition summaries")

func (t *Txn) journalSummaries() {
	t.disk.journalPage++
	slot := int(t.disk.journalPage % journalSlots)
	for partition := slot; partition < t.view.Charter.Partitions; partition += journalSlots {
		t.summaries[partition] = t.summary(partition)
	}
	page := binary.AppendUvarint(make([]byte, 0, 24*len(t.summaries)), t.disk.journalPage)
	for partition, s := range t.summaries {
		for _, number := range [...]uint64{uint64(partition), s.Digest, s.Records, s.Counted, s.Open} {
			page = binary.AppendUvarint(page, number)
		}
	}
	t.set(partitionKey(summarySpace, slot, ""), page)
}

func (d *Disk) loadSummaries() error {
	d.summaries = make([]Summary, d.View().Charter.Partitions)
	newest := make([]uint64, len(d.summaries)) // the page that each came from
	return d.each([]byte{summarySpace}, nil, func(_, page []byte) (bool, error) {
		var numbers []uint64
		for len(page) > 0 {
			number, size := binary.Uvarint(page)
			if size <= 0 {
				return false, errDamagedJournal
			}
			numbers, page = append(numbers, number), page[size:]
		}
		if len(numbers)%5 != 1 {
			return false, errDamagedJournal
		}
		d.journalPage = max(d.journalPage, numbers[0])
		for entry := numbers[1:]; len(entry) > 0; entry = entry[5:] {
			partition := entry[0]
			if partition >= uint64(len(newest)) {
				return false, errDamagedJournal
			}
			if numbers[0] > newest[partition] {
				newest[partition] = numbers[0]
				d.summaries[partition] = Summary{Digest: entry[1], Records: entry[2], Counted: entry[3], Open: entry[4]}
			}
		}
		return true, nil
	})
}

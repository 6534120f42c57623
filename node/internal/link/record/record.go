// Package record is the generated protobuf code of a link's record and its history. Only packages link and history import it.
package record

//go:generate protoc --go_out=. --go_opt=paths=source_relative --go-vtproto_out=. --go-vtproto_opt=paths=source_relative,features=marshal+unmarshal+size record.proto history.proto

package interactions

// followStudies reads the studies' files if the bridge has loaded its studies anew.
func (m *Manager) followStudies() {
	m.reading.Lock()
	defer m.reading.Unlock()
	catalog := m.Studies()
	if catalog == m.catalog {
		return
	}
	var files []*File
	for _, study := range catalog.Named {
		for _, path := range study.Interactions {
			file, _ := Read(path, m.Index) // The error is among the problems, which are logged.
			file.Study = study.Name
			files = append(files, file)
		}
	}
	m.catalog = catalog
	m.replace(fromStudies, files)
}

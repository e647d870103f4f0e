title: Indented with a tab
steps:
	- sync: device
symptom: main.error != none
expected: absent

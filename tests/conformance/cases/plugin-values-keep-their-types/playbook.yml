- hosts: localhost
  gather_facts: false
  tasks:
    - name: Bytes
      debug:
        msg:
          - "{{ 'a'.encode() | is_bytes }}"
          - "{{ 'é'.encode('latin-1') | as_hex }}"
          - "{{ '/2E=' | b64decode | as_hex }}"
          - "{{ 'ff0061' | from_hex | b64encode }}"
          - "{{ 'ff0061' | escaped | b64encode }}"
    - name: Dates and durations
      debug:
        msg:
          - "{{ ('2024-02-29T03:04:05.5+05:30' | moment).strftime('%Y %f %z') }}"
          - "{{ ('2024-02-29' | day).strftime('%a') }}"
          - "{{ (('2024-03-01T12:00' | moment) - ('2024-02-28 00:00:00' | to_datetime)).days == 2 }}"
          - "{{ ((('2024-03-01' | day) - ('2024-03-04' | day)) | doubled).days == -6 }}"
    - name: An object that has items and a text of its own
      debug: {msg: "in {{ '10.0.0.0/30' | network }}"}
    - {output_as_hex: , register: seen}
    - {raw: "printf '\\377a'", register: printed}
    - debug: {msg: "{{ seen.digits }} {{ printed.stdout | b64encode }}"}

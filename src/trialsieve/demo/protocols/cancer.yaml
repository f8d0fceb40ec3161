# Invented protocols, model-written. The studies, their drugs and their sites do not exist.

- id: DEMO-001
  title: Examplitinib after osimertinib in EGFR-mutant lung cancer (invented)
  summary: >
    Tests an oral EGFR inhibitor in advanced non-small cell lung cancer that has progressed on
    osimertinib.
  conditions: Non-small cell lung cancer
  interventions: examplitinib
  study_type: interventional
  purpose: treatment
  phase: 2
  minimum_age: 18
  inclusion:
    - Histologically confirmed non-small cell lung cancer
    - Stage IIIB or IV disease
    - EGFR exon 19 deletion or L858R mutation
    - Prior treatment with osimertinib
    - ECOG performance status 0-1
    - Absolute neutrophil count ≥ 1.5 x 10^9/L
    - Platelets ≥ 100 x 10^9/L
    - Able to give written informed consent
  exclusion:
    - History of interstitial lung disease
    - Untreated or symptomatic brain metastases
    - Myocardial infarction within the past 6 months
    - Pregnant or breastfeeding
  sites:
    - name: Example Harbor Hospital
      city: Boston
      state: Massachusetts
      country: United States
      contact: Research office
      phone: 617-555-0101
    - name: Sample Street Medical Center
      city: New York
      state: New York
      country: United States
      contact: Research office
      phone: 212-555-0101
    - name: Imaginary Bayou Institute
      city: Houston
      state: Texas
      country: United States
      contact: Research office
      phone: 713-555-0101
    - name: Example Maple Hospital
      city: Toronto
      state: Ontario
      country: Canada
      contact: Research office
      phone: 416-555-0101
  contact: Study desk
  email: demo-001@example.org

- id: DEMO-002
  title: First-line samplimab with chemotherapy in metastatic lung cancer (invented)
  summary: >
    Compares a PD-1 antibody plus chemotherapy with chemotherapy alone in untreated metastatic
    non-squamous lung cancer.
  conditions: Non-small cell lung cancer
  interventions: samplimab; carboplatin; pemetrexed
  study_type: interventional
  purpose: treatment
  phase: 3
  minimum_age: 18
  inclusion:
    - Stage IV non-squamous non-small cell lung cancer
    - No prior systemic therapy for metastatic disease
    - Measurable disease by RECIST 1.1
    - ECOG performance status 0 or 1
  exclusion:
    - EGFR mutation or ALK rearrangement
    - Active autoimmune disease
    - Prednisone above 10 mg a day within 14 days
    - Known HIV infection
  sites:
    - name: Example Harbor Hospital
      city: Boston
      state: Massachusetts
      country: United States
      contact: Research office
      phone: 617-555-0102
    - name: Fictional Lakeside Clinic
      city: Chicago
      state: Illinois
      country: United States
      contact: Research office
      phone: 312-555-0102
    - name: Imaginary Thames Infirmary
      city: London
      country: United Kingdom
    - name: Musterklinikum
      city: Berlin
      country: Germany
  contact: Study desk
  email: demo-002@example.org

- id: DEMO-003
  title: Fictuzumab in lung cancer with an EGFR, KRAS or ALK alteration (invented)
  summary: >
    Gives an antibody-drug conjugate to three cohorts with previously treated advanced non-small
    cell lung cancer.
  conditions: Non-small cell lung cancer
  interventions: fictuzumab
  study_type: interventional
  purpose: treatment
  phase: 1/2
  minimum_age: 18
  inclusion:
    - Locally advanced or metastatic non-small cell lung cancer
    - At least one prior line of systemic therapy
    - ECOG performance status 0-2
    - Left ventricular ejection fraction ≥ 50%
    - Cohort A:
      - Activating EGFR mutation
    - Cohort B:
      - KRAS G12C mutation
    - Cohort C:
      - ALK rearrangement
  exclusion:
    - Leptomeningeal disease
    - Peripheral neuropathy of grade 2 or higher
    - Active hepatitis B or hepatitis C
  sites:
    - name: Example Harbor Hospital
      city: Boston
      state: Massachusetts
      country: United States
      status: not yet recruiting
      contact: Research office
      phone: 617-555-0103
    - name: Sample Street Medical Center
      city: New York
      state: New York
      country: United States
      contact: Research office
      phone: 212-555-0103
    - name: Pretend Sound Hospital
      city: Seattle
      state: Washington
      country: United States
      contact: Research office
      phone: 206-555-0103
    - name: Hôpital Fictif
      city: Paris
      country: France
  contact: Study desk
  email: demo-003@example.org

- id: DEMO-004
  title: Stereotactic radiotherapy or surgery for early lung cancer (invented)
  summary: >
    Compares stereotactic radiotherapy with lobectomy in operable early-stage non-small cell
    lung cancer.
  conditions: Non-small cell lung cancer
  interventions: stereotactic body radiotherapy; lobectomy
  study_type: interventional
  purpose: treatment
  phase: 3
  minimum_age: 18
  inclusion:
    - Biopsy-proven non-small cell lung cancer
    - Stage I or II disease
    - FEV1 ≥ 50% of predicted
  exclusion:
    - Distant metastases
    - Prior radiotherapy to the chest
  sites:
    - name: Fictional Lakeside Clinic
      city: Chicago
      state: Illinois
      country: United States
      contact: Research office
      phone: 312-555-0104
    - name: Placeholder River Hospital
      city: Detroit
      state: Michigan
      country: United States
      contact: Research office
      phone: 313-555-0104
    - name: Example Maple Hospital
      city: Toronto
      state: Ontario
      country: Canada
      contact: Research office
      phone: 416-555-0104
  contact: Study desk
  email: demo-004@example.org

- id: DEMO-005
  title: A basket trial of mockrafenib in solid tumors with BRAF V600E (invented)
  summary: >
    Treats any advanced solid tumor that carries BRAF V600E, wherever it began.
  conditions: Advanced solid tumors
  interventions: mockrafenib
  study_type: interventional
  purpose: treatment
  phase: 2
  minimum_age: 12
  inclusion:
    - Locally advanced or metastatic solid tumor of any type
    - BRAF V600E mutation
    - Progression after standard therapy
    - ECOG performance status ≤ 2
    - Total bilirubin ≤ 1.5 x ULN
  exclusion:
    - Prior treatment with a BRAF inhibitor
    - History of retinal vein occlusion
    - QTc > 480 ms
  sites:
    - name: Example Harbor Hospital
      city: Boston
      state: Massachusetts
      country: United States
      contact: Research office
      phone: 617-555-0105
    - name: Imaginary Bayou Institute
      city: Houston
      state: Texas
      country: United States
      contact: Research office
      phone: 713-555-0105
    - name: Notional Coast Research Center
      city: San Diego
      state: California
      country: United States
      contact: Research office
      phone: 619-555-0105
    - name: Hospital Imaginario
      city: Madrid
      country: Spain
    - name: Pretend Harbour Hospital
      city: Sydney
      state: New South Wales
      country: Australia
  contact: Study desk
  email: demo-005@example.org

- id: DEMO-006
  title: Pretendinib maintenance in advanced lung cancer (invented)
  summary: >
    Studied a maintenance tablet in advanced EGFR-mutant non-small cell lung cancer. Enrollment
    has ended.
  conditions: Non-small cell lung cancer
  interventions: pretendinib
  study_type: interventional
  purpose: treatment
  phase: 2
  minimum_age: 18
  status: completed
  inclusion:
    - Stage IV non-small cell lung cancer
    - EGFR mutation
    - ECOG performance status 0-1
  exclusion:
    - Symptomatic brain metastases
  sites:
    - name: Example Harbor Hospital
      city: Boston
      state: Massachusetts
      country: United States
      contact: Research office
      phone: 617-555-0106
    - name: Mock Piedmont Clinic
      city: Atlanta
      state: Georgia
      country: United States
      contact: Research office
      phone: 404-555-0106
  contact: Study desk
  email: demo-006@example.org

- id: DEMO-007
  title: Notionestrant in hormone receptor-positive metastatic breast cancer (invented)
  summary: >
    Compares an oral estrogen receptor degrader with fulvestrant after a CDK4/6 inhibitor.
  conditions: Breast cancer
  interventions: notionestrant
  study_type: interventional
  purpose: treatment
  phase: 3
  minimum_age: 18
  sex: female
  inclusion:
    - Metastatic breast cancer
    - ER-positive and HER2-negative disease
    - Prior treatment with a CDK4/6 inhibitor
    - Postmenopausal
    - ECOG performance status 0-1
  exclusion:
    - More than one line of chemotherapy for metastatic disease
    - Prior fulvestrant
    - AST or ALT > 3 x ULN
  sites:
    - name: Sample Street Medical Center
      city: New York
      state: New York
      country: United States
      contact: Research office
      phone: 212-555-0107
    - name: Fictional Lakeside Clinic
      city: Chicago
      state: Illinois
      country: United States
      contact: Research office
      phone: 312-555-0107
    - name: Imaginary Thames Infirmary
      city: London
      country: United Kingdom
    - name: Hôpital Fictif
      city: Paris
      country: France
  contact: Study desk
  email: demo-007@example.org

- id: DEMO-008
  title: Samplimab before surgery for mismatch repair-deficient colon cancer (invented)
  summary: >
    Gives a short course of immunotherapy before resection of localized colon cancer.
  conditions: Colorectal cancer
  interventions: samplimab
  study_type: interventional
  purpose: treatment
  phase: 2
  minimum_age: 18
  inclusion:
    - Stage II or III adenocarcinoma of the colon
    - Mismatch repair deficiency or MSI-high tumor
    - Hemoglobin ≥ 9 g/dL
  exclusion:
    - Prior chemotherapy or immunotherapy
    - Bowel obstruction or perforation
    - Inflammatory bowel disease
  sites:
    - name: Imaginary Bayou Institute
      city: Houston
      state: Texas
      country: United States
      contact: Research office
      phone: 713-555-0108
    - name: Made-Up Mountain Medical Center
      city: Denver
      state: Colorado
      country: United States
      contact: Research office
      phone: 303-555-0108
    - name: Musterklinikum
      city: Berlin
      country: Germany
  contact: Study desk
  email: demo-008@example.org

- id: DEMO-009
  title: Radioligand therapy for castration-resistant prostate cancer (invented)
  summary: >
    Tests a radioligand in men whose metastatic prostate cancer has progressed on hormone
    therapy.
  conditions: Prostate cancer
  interventions: lutetium mockotide
  study_type: interventional
  purpose: treatment
  phase: 2
  minimum_age: 18
  sex: male
  inclusion:
    - Metastatic castration-resistant prostate cancer
    - Prior abiraterone or enzalutamide
    - PSA ≥ 2 ng/mL
    - Testosterone < 50 ng/dL
  exclusion:
    - Spinal cord compression
    - Creatinine clearance < 50 mL/min
  sites:
    - name: Pretend Sound Hospital
      city: Seattle
      state: Washington
      country: United States
      contact: Research office
      phone: 206-555-0109
    - name: Fictional Inlet Hospital
      city: Vancouver
      state: British Columbia
      country: Canada
      contact: Research office
      phone: 604-555-0109
    - name: Pretend Harbour Hospital
      city: Sydney
      state: New South Wales
      country: Australia
  contact: Study desk
  email: demo-009@example.org

- id: DEMO-010
  title: Imaginoclax with azacitidine in acute myeloid leukemia (invented)
  summary: >
    Finds the dose of a new combination for older adults who cannot have intensive chemotherapy.
  conditions: Acute myeloid leukemia
  interventions: imaginoclax; azacitidine
  study_type: interventional
  purpose: treatment
  phase: 1
  minimum_age: 60
  status: not yet recruiting
  inclusion:
    - Newly diagnosed acute myeloid leukemia
    - White blood cell count < 25 x 10^9/L
    - ECOG performance status 0-2
  exclusion:
    - Acute promyelocytic leukemia
    - Prior allogeneic stem cell transplant
    - Uncontrolled infection
  sites:
    - name: Imaginary Bayou Institute
      city: Houston
      state: Texas
      country: United States
      contact: Research office
      phone: 713-555-0110
    - name: Mock Piedmont Clinic
      city: Atlanta
      state: Georgia
      country: United States
      contact: Research office
      phone: 404-555-0110
  contact: Study desk
  email: demo-010@example.org

- id: DEMO-011
  title: Home exercise for fatigue in advanced lung cancer (invented)
  summary: >
    Tests twelve weeks of coached walking and strength training during treatment for advanced
    lung cancer.
  conditions: Lung cancer; Cancer-related fatigue
  interventions: home exercise program
  study_type: interventional
  purpose: supportive care
  minimum_age: 18
  inclusion:
    - Stage III or IV lung cancer
    - ECOG performance status 0-2
    - Willing to wear an activity tracker
  exclusion:
    - Unstable angina
    - Hip fracture within the past 6 months
  sites:
    - name: Example Harbor Hospital
      city: Boston
      state: Massachusetts
      country: United States
      contact: Research office
      phone: 617-555-0111
    - name: Placeholder River Hospital
      city: Detroit
      state: Michigan
      country: United States
      contact: Research office
      phone: 313-555-0111
  contact: Study desk
  email: demo-011@example.org

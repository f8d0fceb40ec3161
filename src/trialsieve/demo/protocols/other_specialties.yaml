# Invented protocols, model-written. The studies, their drugs and their sites do not exist.

- id: DEMO-022
  title: Notionilast in severe adult asthma (invented)
  summary: >
    Measures attacks and lung function in adults with severe asthma.
  conditions: Asthma
  interventions: notionilast
  study_type: interventional
  purpose: treatment
  phase: 2
  minimum_age: 18
  maximum_age: 75
  inclusion:
    - Asthma for at least 12 months
    - FEV1 < 80% of predicted
    - Current treatment with an inhaled corticosteroid
  exclusion:
    - Current smoker
    - Chronic obstructive pulmonary disease
  sites:
    - name: Pretend Sound Hospital
      city: Seattle
      state: Washington
      country: United States
      contact: Research office
      phone: 206-555-0122
    - name: Notional Coast Research Center
      city: San Diego
      state: California
      country: United States
      contact: Research office
      phone: 619-555-0122
    - name: Musterklinikum
      city: Berlin
      country: Germany
  contact: Study desk
  email: demo-022@example.org

- id: DEMO-023
  title: A triple inhaler after a COPD exacerbation (invented)
  summary: >
    Asks whether starting triple therapy at discharge prevents readmission.
  conditions: Chronic obstructive pulmonary disease
  interventions: triple inhaler
  study_type: interventional
  purpose: treatment
  phase: 4
  minimum_age: 40
  inclusion:
    - Chronic obstructive pulmonary disease
    - Smoking history of at least 10 pack-years
    - FEV1 < 60% of predicted
  exclusion:
    - Asthma
    - Lung cancer
  sites:
    - name: Placeholder River Hospital
      city: Detroit
      state: Michigan
      country: United States
      contact: Research office
      phone: 313-555-0123
    - name: Mock Piedmont Clinic
      city: Atlanta
      state: Georgia
      country: United States
      contact: Research office
      phone: 404-555-0123
    - name: Imaginary Thames Infirmary
      city: London
      country: United Kingdom
  contact: Study desk
  email: demo-023@example.org

- id: DEMO-024
  title: Fictinezumab in early Parkinson disease (invented)
  summary: >
    Asks whether an antibody against alpha-synuclein slows early Parkinson disease, with its
    rest tremor, rigidity and bradykinesia.
  conditions: Parkinson disease
  interventions: fictinezumab
  study_type: interventional
  purpose: treatment
  phase: 2
  minimum_age: 40
  maximum_age: 80
  inclusion:
    - Diagnosis of idiopathic Parkinson disease
    - Hoehn and Yahr stage 1 or 2
    - MoCA score ≥ 24
  exclusion:
    - Current treatment with levodopa or a dopamine agonist
    - Prior deep brain stimulation
    - Dementia
    - History of stroke
  sites:
    - name: Notional Coast Research Center
      city: San Diego
      state: California
      country: United States
      contact: Research office
      phone: 619-555-0124
    - name: Made-Up Mountain Medical Center
      city: Denver
      state: Colorado
      country: United States
      contact: Research office
      phone: 303-555-0124
    - name: Fictional Inlet Hospital
      city: Vancouver
      state: British Columbia
      country: Canada
      contact: Research office
      phone: 604-555-0124
    - name: Hôpital Fictif
      city: Paris
      country: France
  contact: Study desk
  email: demo-024@example.org

- id: DEMO-025
  title: Treadmill training for gait in Parkinson disease (invented)
  summary: >
    Compares treadmill training with stretching for slow, shuffling gait in Parkinson disease.
  conditions: Parkinson disease
  interventions: treadmill training
  study_type: interventional
  purpose: supportive care
  minimum_age: 50
  maximum_age: 85
  inclusion:
    - Parkinson disease
    - Able to walk without help
  exclusion:
    - Dementia
    - Unstable angina
  sites:
    - name: Notional Coast Research Center
      city: San Diego
      state: California
      country: United States
      contact: Research office
      phone: 619-555-0125
    - name: Fictional Lakeside Clinic
      city: Chicago
      state: Illinois
      country: United States
      contact: Research office
      phone: 312-555-0125
  contact: Study desk
  email: demo-025@example.org

- id: DEMO-026
  title: Memory and blood markers in early Alzheimer disease (invented)
  summary: >
    Follows memory and blood markers for three years. No treatment is given.
  conditions: Alzheimer disease; Mild cognitive impairment
  study_type: observational
  minimum_age: 55
  maximum_age: 90
  inclusion:
    - Mild cognitive impairment or mild Alzheimer disease
    - MMSE score of 20 to 28
    - A study partner can attend visits
  exclusion:
    - Parkinson disease
    - Stroke within the past 12 months
  sites:
    - name: Example Harbor Hospital
      city: Boston
      state: Massachusetts
      country: United States
      contact: Research office
      phone: 617-555-0126
    - name: Notional Coast Research Center
      city: San Diego
      state: California
      country: United States
      contact: Research office
      phone: 619-555-0126
    - name: Pretend Harbour Hospital
      city: Sydney
      state: New South Wales
      country: Australia
  contact: Study desk
  email: demo-026@example.org

- id: DEMO-027
  title: Samplanolone for treatment-resistant depression (invented)
  summary: >
    Tests a two-week course in major depression that has not responded to antidepressants.
  conditions: Major depressive disorder
  interventions: samplanolone
  study_type: interventional
  purpose: treatment
  phase: 2
  minimum_age: 18
  maximum_age: 65
  inclusion:
    - Major depressive disorder
    - PHQ-9 score ≥ 15
    - Inadequate response to at least two antidepressants
  exclusion:
    - Bipolar disorder or schizophrenia
    - Suicide attempt within the past 12 months
    - Alcohol use disorder
  sites:
    - name: Sample Street Medical Center
      city: New York
      state: New York
      country: United States
      contact: Research office
      phone: 212-555-0127
    - name: Made-Up Mountain Medical Center
      city: Denver
      state: Colorado
      country: United States
      contact: Research office
      phone: 303-555-0127
  contact: Study desk
  email: demo-027@example.org

- id: DEMO-028
  title: Mockacitinib in rheumatoid arthritis after methotrexate (invented)
  summary: >
    Adds an oral kinase inhibitor to methotrexate in active rheumatoid arthritis.
  conditions: Rheumatoid arthritis
  interventions: mockacitinib; methotrexate
  study_type: interventional
  purpose: treatment
  phase: 3
  minimum_age: 18
  inclusion:
    - Rheumatoid arthritis
    - Currently taking methotrexate
    - C-reactive protein ≥ 5 mg/L
  exclusion:
    - History of deep vein thrombosis or pulmonary embolism
    - Active or latent tuberculosis
    - Cancer within the past 5 years, except non-melanoma skin cancer
  sites:
    - name: Mock Piedmont Clinic
      city: Atlanta
      state: Georgia
      country: United States
      contact: Research office
      phone: 404-555-0128
    - name: Imaginary Bayou Institute
      city: Houston
      state: Texas
      country: United States
      contact: Research office
      phone: 713-555-0128
    - name: Hospital Imaginario
      city: Madrid
      country: Spain
  contact: Study desk
  email: demo-028@example.org

- id: DEMO-029
  title: Imaginekimab in inflammatory bowel disease (invented)
  summary: >
    Tests induction with an interleukin-23 antibody in two cohorts with active disease.
  conditions: Crohn disease; Ulcerative colitis
  interventions: imaginekimab
  study_type: interventional
  purpose: treatment
  phase: 2
  minimum_age: 18
  maximum_age: 75
  inclusion:
    - Prior treatment with a TNF inhibitor
    - Hemoglobin ≥ 8 g/dL
    - Cohort 1:
      - Moderate to severe Crohn disease
    - Cohort 2:
      - Moderate to severe ulcerative colitis
  exclusion:
    - Prior total colectomy
    - Clostridioides difficile infection within the past 30 days
  sites:
    - name: Sample Street Medical Center
      city: New York
      state: New York
      country: United States
      contact: Research office
      phone: 212-555-0129
    - name: Fictional Lakeside Clinic
      city: Chicago
      state: Illinois
      country: United States
      contact: Research office
      phone: 312-555-0129
    - name: Example Maple Hospital
      city: Toronto
      state: Ontario
      country: Canada
      contact: Research office
      phone: 416-555-0129
  contact: Study desk
  email: demo-029@example.org

- id: DEMO-030
  title: Aspirin dose to prevent preeclampsia (invented)
  summary: >
    Compares two doses of aspirin in pregnancies at high risk of preeclampsia.
  conditions: Preeclampsia; Chronic hypertension in pregnancy
  interventions: aspirin
  study_type: interventional
  purpose: prevention
  phase: 3
  minimum_age: 18
  maximum_age: 45
  sex: female
  inclusion:
    - Pregnant, at 11 to 16 weeks of gestation
    - Chronic hypertension, diabetes or a history of preeclampsia
  exclusion:
    - Allergy to aspirin
    - Peptic ulcer disease
    - Current anticoagulant therapy
  sites:
    - name: Mock Piedmont Clinic
      city: Atlanta
      state: Georgia
      country: United States
      contact: Research office
      phone: 404-555-0130
    - name: Imaginary Thames Infirmary
      city: London
      country: United Kingdom
  contact: Study desk
  email: demo-030@example.org

# Invented protocols, model-written. The studies, their drugs and their sites do not exist.

- id: DEMO-012
  title: Examplisiguat in heart failure with reduced ejection fraction (invented)
  summary: >
    Asks whether a daily tablet prevents admissions in symptomatic chronic heart failure.
  conditions: Heart failure with reduced ejection fraction
  interventions: examplisiguat
  study_type: interventional
  purpose: treatment
  phase: 3
  minimum_age: 18
  maximum_age: 85
  inclusion:
    - Chronic heart failure
    - NYHA class II to IV
    - Left ventricular ejection fraction ≤ 40%
    - NT-proBNP ≥ 600 pg/mL
    - eGFR ≥ 30 mL/min/1.73 m2
  exclusion:
    - Systolic blood pressure < 100 mmHg
    - Myocardial infarction or stroke within the past 3 months
    - Potassium > 5.5 mmol/L
    - Prior heart transplant
  sites:
    - name: Fictional Lakeside Clinic
      city: Chicago
      state: Illinois
      country: United States
      contact: Research office
      phone: 312-555-0112
    - name: Placeholder River Hospital
      city: Detroit
      state: Michigan
      country: United States
      contact: Research office
      phone: 313-555-0112
    - name: Example Maple Hospital
      city: Toronto
      state: Ontario
      country: Canada
      contact: Research office
      phone: 416-555-0112
    - name: Musterklinikum
      city: Berlin
      country: Germany
  contact: Study desk
  email: demo-012@example.org

- id: DEMO-013
  title: Mockaglutide in heart failure with preserved ejection fraction and obesity (invented)
  summary: >
    Measures symptoms and walking distance after a year of weekly injections.
  conditions: Heart failure with preserved ejection fraction; Obesity
  interventions: mockaglutide
  study_type: interventional
  purpose: treatment
  phase: 3
  minimum_age: 40
  inclusion:
    - Heart failure, NYHA class II or III
    - Left ventricular ejection fraction ≥ 50%
    - BMI ≥ 30 kg/m2
  exclusion:
    - Type 1 diabetes
    - History of pancreatitis
    - Prior bariatric surgery
  sites:
    - name: Fictional Lakeside Clinic
      city: Chicago
      state: Illinois
      country: United States
      contact: Research office
      phone: 312-555-0113
    - name: Mock Piedmont Clinic
      city: Atlanta
      state: Georgia
      country: United States
      contact: Research office
      phone: 404-555-0113
    - name: Imaginary Thames Infirmary
      city: London
      country: United Kingdom
  contact: Study desk
  email: demo-013@example.org

- id: DEMO-014
  title: Intravenous iron in heart failure with iron deficiency (invented)
  summary: >
    Compares two schedules of intravenous iron in heart failure with a low ejection fraction.
  conditions: Heart failure; Iron deficiency
  interventions: ferric carboxymaltose
  study_type: interventional
  purpose: treatment
  phase: 4
  minimum_age: 18
  inclusion:
    - Heart failure with a left ventricular ejection fraction < 45%
    - Ferritin < 100 ng/mL
    - Hemoglobin between 9 and 14 g/dL
  exclusion:
    - Hemochromatosis
    - On dialysis
    - Blood transfusion within the past 30 days
  sites:
    - name: Placeholder River Hospital
      city: Detroit
      state: Michigan
      country: United States
      contact: Research office
      phone: 313-555-0114
    - name: Sample Street Medical Center
      city: New York
      state: New York
      country: United States
      contact: Research office
      phone: 212-555-0114
    - name: Hospital Imaginario
      city: Madrid
      country: Spain
  contact: Study desk
  email: demo-014@example.org

- id: DEMO-015
  title: Fictaxaban or apixaban in atrial fibrillation (invented)
  summary: >
    Compares bleeding and stroke on a factor XI inhibitor and on apixaban.
  conditions: Atrial fibrillation
  interventions: fictaxaban; apixaban
  study_type: interventional
  purpose: treatment
  phase: 3
  minimum_age: 55
  inclusion:
    - Atrial fibrillation documented by ECG
    - At least one of the following:
      - Age 75 years or older
      - Prior stroke or transient ischemic attack
      - Heart failure
      - Diabetes mellitus
  exclusion:
    - Mechanical heart valve
    - History of intracranial hemorrhage
    - Platelets < 75 x 10^9/L
  sites:
    - name: Sample Street Medical Center
      city: New York
      state: New York
      country: United States
      contact: Research office
      phone: 212-555-0115
    - name: Made-Up Mountain Medical Center
      city: Denver
      state: Colorado
      country: United States
      contact: Research office
      phone: 303-555-0115
    - name: Hôpital Fictif
      city: Paris
      country: France
  contact: Study desk
  email: demo-015@example.org

- id: DEMO-016
  title: Weekly mockaglutide added to metformin in type 2 diabetes (invented)
  summary: >
    Measures HbA1c and weight in adults whose type 2 diabetes is not controlled by metformin.
  conditions: Type 2 diabetes mellitus
  interventions: mockaglutide
  study_type: interventional
  purpose: treatment
  phase: 3
  minimum_age: 18
  maximum_age: 75
  inclusion:
    - Type 2 diabetes mellitus
    - HbA1c between 7.0% and 10.5%
    - Currently taking metformin
    - BMI ≥ 25 kg/m2
  exclusion:
    - Type 1 diabetes
    - Current use of insulin
    - eGFR < 60 mL/min/1.73 m2
    - Personal or family history of medullary thyroid carcinoma
  sites:
    - name: Fictional Lakeside Clinic
      city: Chicago
      state: Illinois
      country: United States
      contact: Research office
      phone: 312-555-0116
    - name: Imaginary Bayou Institute
      city: Houston
      state: Texas
      country: United States
      contact: Research office
      phone: 713-555-0116
    - name: Notional Coast Research Center
      city: San Diego
      state: California
      country: United States
      contact: Research office
      phone: 619-555-0116
    - name: Hospital Imaginario
      city: Madrid
      country: Spain
  contact: Study desk
  email: demo-016@example.org

- id: DEMO-017
  title: Samplerenone in diabetic kidney disease (invented)
  summary: >
    Tests whether a mineralocorticoid antagonist lowers albuminuria in type 2 diabetes with
    chronic kidney disease.
  conditions: Chronic kidney disease; Type 2 diabetes mellitus
  interventions: samplerenone
  study_type: interventional
  purpose: treatment
  phase: 2
  minimum_age: 18
  inclusion:
    - Type 2 diabetes mellitus
    - Chronic kidney disease with eGFR 25 to 60 mL/min/1.73 m2
    - Urine albumin-to-creatinine ratio ≥ 200 mg/g
    - Taking an ACE inhibitor or an angiotensin receptor blocker
  exclusion:
    - Potassium > 5.0 mmol/L
    - Dialysis or kidney transplant
    - Adrenal insufficiency
  sites:
    - name: Placeholder River Hospital
      city: Detroit
      state: Michigan
      country: United States
      contact: Research office
      phone: 313-555-0117
    - name: Mock Piedmont Clinic
      city: Atlanta
      state: Georgia
      country: United States
      contact: Research office
      phone: 404-555-0117
    - name: Example Maple Hospital
      city: Toronto
      state: Ontario
      country: Canada
      contact: Research office
      phone: 416-555-0117
  contact: Study desk
  email: demo-017@example.org

- id: DEMO-018
  title: Imaginostat for Graves disease (invented)
  summary: >
    Adds an antibody against the TSH receptor to methimazole in newly diagnosed hyperthyroidism.
  conditions: Graves disease; Hyperthyroidism
  interventions: imaginostat; methimazole
  study_type: interventional
  purpose: treatment
  phase: 2
  minimum_age: 18
  maximum_age: 65
  inclusion:
    - Hyperthyroidism due to Graves disease
    - TSH < 0.1 mIU/L
  exclusion:
    - Prior thyroidectomy or radioactive iodine
    - Pregnant or breastfeeding
  sites:
    - name: Pretend Sound Hospital
      city: Seattle
      state: Washington
      country: United States
      contact: Research office
      phone: 206-555-0118
    - name: Fictional Inlet Hospital
      city: Vancouver
      state: British Columbia
      country: Canada
      contact: Research office
      phone: 604-555-0118
  contact: Study desk
  email: demo-018@example.org
